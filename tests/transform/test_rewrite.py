import numpy as np
import pytest
from helpers.shaders import compute, shuffled

import spvnb
from spvnb.grammar import Op
from spvnb.ir.hashing import structural_hashes
from spvnb.transform.rewrite import Rewrite, encode


def row_of(batch, result_id):
    return int(np.flatnonzero(batch.scopes.result_id == result_id)[0])


def test_changes_give_what_the_assembler_gives(build, tool):
    before = build(compute("%50 = OpIAdd %int %one %one\n%51 = OpISub %int %50 %50\nOpNop"))
    batch = before._batch
    _, int_id, _, one, _ = before.words[batch.offsets[row_of(batch, 50)] :][:5].tolist()
    rewrite = Rewrite(batch)
    fresh = rewrite.new_id()
    rewrite.replace(row_of(batch, 50), [encode(Op.IMul, int_id, fresh, one, one)])
    rewrite.insert(row_of(batch, 50), [encode(Op.SNegate, int_id, rewrite.new_id(), fresh)])
    rewrite.substitute(np.array([row_of(batch, 50)]), [fresh])
    rewrite.drop(batch.rows_of(Op.Nop))
    wanted = build(
        compute("%a = OpIMul %int %one %one\n%b = OpSNegate %int %a\n%c = OpISub %int %a %a")
    )
    ours, theirs = (
        tool("spirv-opt", "--compact-ids", "-", "-o", "-", data=data)
        for data in (rewrite.batch().to_bytes(0), wanted.to_bytes())
    )
    assert ours[20:] == theirs[20:]


def test_each_module_of_a_batch_gets_its_own_changes(examples):
    batch = examples._batches[0]
    rewrite = Rewrite(batch)
    rewrite.append([encode(Op.Nop)])
    rewrite.replace(int(batch.instruction_starts[1]), [encode(Op.NoLine)])
    first, second, third, *_ = rewrite.words()
    assert first.tolist() == [*batch.module_words(0), 1 << 16]
    assert second.tolist() == [*batch.module_words(1)[:5], 0x1013D, *batch.module_words(1)[7:]]
    assert third.tolist() == batch.module_words(2).tolist()


def test_a_module_that_a_change_breaks_is_explained_and_spoils_no_other(examples):
    batch = examples._batches[0]
    before = batch.words.copy()
    rewrite = Rewrite(batch)
    end = batch.rows_of(Op.FunctionEnd)[0]
    rewrite.drop(end)
    changed, errors = rewrite.decode()
    assert list(errors) == [0]
    assert f"function %{batch.scopes.function[end]} is never closed" in str(errors[0])
    assert changed.names == batch.names[1:]
    assert np.array_equal(changed.words, before[batch.word_starts[1] :])
    assert np.array_equal(batch.words, before)


@pytest.mark.filterwarnings("ignore::spvnb.SpirvWarning")
def test_a_new_id_does_not_trust_the_bound(build):
    words = build(compute("%900 = OpIAdd %int %one %one")).words.copy()
    words[3] = 2
    assert Rewrite(spvnb.read(words.tobytes())._batch).new_id() == 901
    words[3] = 0xFFFFFFFF
    with pytest.raises(spvnb.SpirvError, match="no id is left"):
        Rewrite(spvnb.read(words.tobytes())._batch).new_id()


def test_structural_hashes_see_order_and_decorations_but_not_ids(build):
    body = "\n".join(
        f"%{50 + n} = OpISub %int {operands}"
        for n, operands in enumerate(["%one %two", "%one %two", "%two %one", "%one %two"])
    )
    module = build(compute(body, notes='OpName %51 "x"\nOpDecorate %53 RelaxedPrecision'))
    hashes = structural_hashes(module._batch)
    plain, named, swapped, decorated = hashes[module._batch.rows_of(Op.ISub)]
    assert plain == named
    assert len({plain, swapped, decorated}) == 3
    assert (structural_hashes(shuffled(module, 1)._batch) == hashes).all()
