"""Renumbering shows nothing, one edit shows one row, and nothing real is ever hidden."""

import random
from functools import cache

import numpy as np
import pytest
from helpers import editing
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import spvnb
from spvnb.diff.alignment import common_items, longest_rise
from spvnb.grammar import Op

chances = st.integers(0, 1 << 32).map(random.Random)


@cache
def modules():
    """Each example, and a stripped copy, in which far more instructions look alike."""
    corpus = spvnb.examples()
    return [*corpus, *corpus.remap(spvnb.Remap.STRIP)]


def test_every_example_equals_itself_in_disguise(examples):
    for module in examples:
        other = editing.disguised(*editing.parse(module), random.Random(module.name))
        assert other != module
        assert not spvnb.diff(module, other), module.name


@pytest.mark.parametrize("flag", ["--compact-ids", "--canonicalize-ids"])
@pytest.mark.parametrize("name", ["glsl/pbr.frag.spv", "glsl-debug/pbr.frag.spv"])
def test_renumbering_by_spirv_opt_is_no_difference(examples, tool, flag, name):
    header, code = editing.parse(examples[name])
    shuffled = editing.build(header, editing.renumbered(code, random.Random(0)))
    other = tool("spirv-opt", flag, "-", "-o", "-", data=shuffled.to_bytes())
    assert str(spvnb.diff(examples[name], other)) == ""


def test_debug_builds_equal_plain_ones_only_when_debug_is_ignored(examples):
    builds = [module for module in examples if "-debug/" in module.name]
    assert builds
    for module in builds:
        plain = examples[module.name.replace("-debug", "")]
        assert spvnb.diff(plain, module)
        assert str(spvnb.diff(plain, module, debug=False)) == ""
        assert not spvnb.diff(module, plain, debug=False)


@pytest.mark.parametrize("edit", editing.ROWS_OF_EDIT, ids=lambda edit: edit.__name__)
@settings(max_examples=25)
@given(chance=chances)
def test_one_edit_does_not_ripple(edit, chance):
    module = chance.choice(modules())
    header, code = editing.parse(module)
    assume(edited := edit(code, chance))
    other = editing.disguised(header, edited, chance)
    assert len(spvnb.diff(module, other)) == editing.ROWS_OF_EDIT[edit]
    assert len(spvnb.diff(other, module)) == editing.ROWS_OF_EDIT[edit]


@given(chances)
def test_what_is_not_listed_is_equal_between_any_two_modules(chance):
    module = chance.choice(modules())
    stem = module.name.partition("/")[2]
    relatives = [other for other in modules() if other.name.endswith(stem)]
    other = chance.choice(chance.choice([relatives, relatives, modules()]))
    diff = spvnb.diff(module, other)
    editing.assert_nothing_hidden(diff)
    assert len(diff) == len(diff.changes)
    for side, only in ((module, "removed"), (other, "added")):
        shared = sum(diff.counts[verdict] for verdict in ("same", "changed", "moved"))
        header = module.version != other.version
        assert shared - header + diff.counts[only] == len(side.instructions)


@settings(max_examples=40)
@given(chances)
def test_damage_gets_an_answer_that_hides_nothing(chance):
    module = chance.choice([each for each in modules() if len(each.words) < 900])
    words = module.words.copy()
    for _ in range(chance.choice([1, 1, 3])):
        at = chance.randrange(5, len(words))
        flipped = words[at] ^ 1 << chance.randrange(32)
        words[at] = chance.choice(
            [0, 0xFFFFFFFF, chance.randrange(64), chance.choice(words), flipped]
        )
    try:
        damaged = spvnb.load({"damaged": words.tobytes()}, errors="raise")[0]
    except spvnb.SpirvError:
        assume(False)
    assert not spvnb.diff(damaged, damaged)
    for pair in ((module, damaged), (damaged, module)):
        diff = spvnb.diff(*pair)
        editing.assert_nothing_hidden(diff)
        assert bool(str(diff)) == bool(diff)
        assert diff._repr_html_()
        assert spvnb.diff(*pair, debug=False)._repr_html_()


@given(chances)
def test_exchanging_two_instructions_of_a_body_is_seen(chance):
    module = chance.choice(modules())
    header, code = editing.parse(module)
    stores = [at for at, line in enumerate(code) if line[0] == Op.Store]
    assume(len(stores) > 1)
    first, second = chance.sample(stores, 2)
    code[first], code[second] = code[second], code[first]
    diff = spvnb.diff(module, editing.disguised(header, code, chance))
    editing.assert_nothing_hidden(diff)
    assert len(diff) <= 4


def test_a_long_repetitive_function_with_scattered_edits():
    declarations = """OpCapability Shader OpCapability Linkage OpMemoryModel Logical GLSL450
        %f = OpTypeFloat 32 %fn = OpTypeFunction %f %v0 = OpConstant %f 1
        %main = OpFunction %f None %fn %entry = OpLabel"""

    def chain(opcodes):
        lines = [f"%v{n + 1} = {opcode} %f %v{n} %v0" for n, opcode in enumerate(opcodes)]
        end = f"OpReturnValue %v{len(opcodes)} OpFunctionEnd"
        return spvnb.assemble("\n".join([declarations, *lines, end]))

    opcodes = ["OpFAdd", "OpFMul"] * 2500
    edited = ["OpFDiv" if at in (7, 2500, 4990) else each for at, each in enumerate(opcodes)]
    changes = spvnb.diff(chain(opcodes), chain(edited)).changes
    assert changes.change.tolist() == ["changed"] * 3
    assert changes.before_position.tolist() == [8 + 7, 8 + 2500, 8 + 4990]


@given(*[st.lists(st.integers(0, 3), max_size=30)] * 2)
def test_common_items_are_as_many_as_the_textbook_table_finds(first, second):
    table = np.zeros((len(first) + 1, len(second) + 1), int)
    for row, column in np.ndindex(len(first), len(second)):
        diagonal = table[row, column] + (first[row] == second[column])
        table[row + 1, column + 1] = max(diagonal, table[row, column + 1], table[row + 1, column])
    pairs = common_items(first, second)
    assert len(pairs) == table[-1, -1]
    assert all(first[row] == second[column] for row, column in pairs)
    assert (np.diff(np.reshape(pairs, (-1, 2)), axis=0) > 0).all()


@given(st.permutations(range(12)))
def test_the_longest_rise_is_what_a_sequence_shares_with_its_sorted_self(values):
    rise = [values[index] for index in longest_rise(values)]
    assert rise == sorted(rise)
    assert len(rise) == len(common_items(values, sorted(values)))
