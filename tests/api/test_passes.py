"""`optimize` and `passes` against spirv-opt itself, run by hand."""

import re

import pytest

import spvnb
from spvnb import SpirvError

NAMES = [
    *("glsl/pbr.frag.spv", "glsl/ocean.vert.spv", "glsl-debug/blur.frag.spv"),
    *("hlsl/pbr.frag.spv", "slang/blur.frag.spv", "teaching/call.frag.spv"),
]


@pytest.fixture(scope="module")
def by_hand(need, tool):
    need("spirv-opt")
    return lambda module, *flags: tool("spirv-opt", *flags, "-", "-o", "-", data=module.to_bytes())


@pytest.fixture(scope="module")
def corpus(examples):
    return examples.select(NAMES)


@pytest.fixture(scope="module")
def passes(by_hand, corpus):
    return corpus.passes("-O", metrics=["max_live", "OpLoad"])


def test_optimize_and_the_last_step_are_what_spirv_opt_writes(by_hand, corpus):
    for flags in [
        (),
        ("-Os", "--compact-ids"),
        ("--legalize-hlsl", "--preserve-interface"),
        ("--set-spec-const-default-value", "0:2", "--freeze-spec-const"),
        ("--target-env=vulkan1.3",),
    ]:
        expected = [by_hand(module, *(flags or ["-O"])) for module in corpus]
        assert [module.to_bytes() for module in corpus.optimize(*flags)] == expected
        assert [module.to_bytes() for module in corpus.passes(*flags).corpus()] == expected


def test_the_passes_are_those_that_its_manual_lists(passes, tool):
    listed = re.search(r"\n  -O\n(.*?)\n  -Os\n", tool("spirv-opt", "--help").decode(), re.DOTALL)
    assert passes.table["pass_name"][1:].tolist() == re.findall(r"\t(\S+)", listed[1])


def test_every_step_is_what_spirv_opt_writes_if_it_stops_there(by_hand, corpus, passes):
    flags = [f"--{name}" for name in passes.table["pass_name"][1:]]
    for module in corpus:
        own = passes[module.name]
        for step in range(len(flags) + 1):
            assert own.module(step).to_bytes() == by_hand(module, *flags[:step]), (module, step)


def test_the_figures_are_those_of_compare(corpus, passes):
    totals = passes.totals()
    for step in (0, 4, 16):
        own = totals[totals["step"] == step].drop(columns=["step", "pass_name"])
        assert own.to_dict("list") == passes.compare(step).totals().to_dict("list")
    overall = spvnb.compare(corpus, corpus.optimize(), metrics=["max_live", "OpLoad"]).totals()
    assert passes.table.iloc[-1][overall["metric"]].tolist() == overall["after"].tolist()
    assert passes.compare("loop-unroll").worst()["module"][0] == "glsl/ocean.vert.spv"
    with pytest.raises(SpirvError, match=r"made changes at steps \d+, \d+"):
        passes.corpus("eliminate-dead-code-aggressive")
    own = corpus["glsl/ocean.vert.spv"].passes("--scalar-replacement=100")
    assert own.module("scalar-replacement") == own.module(1) != own.module(0)


def test_an_option_holds_from_the_first_step_wherever_it_stands(by_hand):
    module = spvnb.assemble(
        """OpCapability Shader OpMemoryModel Logical GLSL450 OpEntryPoint Vertex %main "main" %in
        OpDecorate %in Location 0 %void = OpTypeVoid %type = OpTypeFunction %void
        %float = OpTypeFloat 32 %pointer = OpTypePointer Input %float
        %in = OpVariable %pointer Input
        %main = OpFunction %void None %type %entry = OpLabel OpReturn OpFunctionEnd"""
    )
    assert len(module.passes("-O").changes("OpVariable")) == 1
    assert module.passes("-O", "--preserve-interface").changes("OpVariable").empty


def test_changes_that_a_listing_hides_or_imitates(by_hand):
    module = spvnb.assemble(
        """OpCapability Shader OpCapability Linkage OpMemoryModel Logical GLSL450
        OpName %7 "seven" %7 = OpTypeVoid"""
    )
    flags = ["--ccp", "--compact-ids", "--ccp", "--ccp"]
    assert module.passes(*flags).table["changed"].tolist() == [0, 0, 1, 0, 0]
    imitating = module.set_name(7, "\n; IR before pass x\n" * 4)
    table = imitating.passes("--ccp", "--strip-debug", "--ccp", "--ccp").table
    assert table["changed"].tolist() == [0, 0, 1, 0, 0]


def test_bad_flags_and_bad_modules(by_hand, corpus, tmp_path):
    for flags, message in {
        ("--loop-unrol",): "did you mean '--loop-unroll'",
        ("ccp",): "did you mean '--ccp'",
        ("--loop-fission",): "must have a positive integer",
        ("--target-env=vulcan",): "Invalid value",
        ("--version",): "writes no module",
        ("-o", str(tmp_path / "out")): "does not take",
    }.items():
        with pytest.raises(SpirvError, match=message):
            corpus.optimize(*flags)
    (tmp_path / "flags").write_text("--ccp")
    assert corpus[0].optimize(f"-Oconfig={tmp_path}/flags") == corpus[0].optimize("--ccp")
    with pytest.raises(SpirvError, match="give its flags instead"):
        corpus.passes(f"-Oconfig={tmp_path}/flags")
    with pytest.raises(SpirvError, match=r"^bad: spirv-opt refused the module: .*OpMemoryModel"):
        spvnb.assemble("OpCapability Shader", name="bad").passes()
