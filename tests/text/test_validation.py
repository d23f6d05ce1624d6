"""`validate`, through spirv-val."""

import pytest

import spvnb

LIBRARY = "OpCapability Shader OpCapability Linkage OpMemoryModel Logical GLSL450 "


@pytest.fixture(autouse=True)
def installed(need):
    need("spirv-val")


def test_a_corpus_gets_a_row_per_module_that_joins_with_its_instructions():
    good = spvnb.assemble(LIBRARY, name="good")
    bad = spvnb.assemble(LIBRARY + "%1 = OpTypeInt 32 0 %2 = OpTypeVector %1 7 OpNop", name="bad")
    corpus = spvnb.concat([good, bad])
    table = corpus.validate()
    assert table["module"].tolist() == ["bad", "good"]
    assert table["valid"].tolist() == [False, True]
    assert table.merge(corpus.instructions)["opcode"].tolist() == ["OpNop"]
    assert table["message"].isna().tolist() == [False, True]


def test_environments_and_flags_change_the_verdict(examples):
    module = spvnb.assemble(LIBRARY + "%1 = OpTypeInt 32 0 %2 = OpTypeStruct %1 %1")
    assert module.validate()["valid"].item()
    assert "Linkage" in module.validate("vulkan1.3")["message"].item()
    assert module.validate(flags="--max-struct-members 1")["position"].item() == 4


def test_a_byte_swapped_module_is_judged_like_its_twin(examples):
    swapped = examples["teaching/if.frag.spv"].words.byteswap().tobytes()
    assert spvnb.read(swapped).validate()["valid"].item()


def test_a_bad_request_is_an_error_not_a_verdict():
    module = spvnb.assemble(LIBRARY)
    with pytest.raises(spvnb.SpirvError, match=r"did you mean 'vulkan1\.2'"):
        module.validate("vulcan1.2")
    with pytest.raises(spvnb.SpirvError, match="does not take '--no-such-flag'"):
        module.validate(flags=["--no-such-flag"])


def test_an_empty_corpus(examples):
    table, full = examples.select([]).validate(), spvnb.assemble(LIBRARY).validate()
    assert table.empty
    assert table.dtypes.astype(str).equals(full.dtypes.astype(str))


def test_without_spirv_val(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(spvnb.SpirvError, match=r"spirv-val was not found.*conda install"):
        spvnb.assemble(LIBRARY).validate()
