"""What a newcomer tries first either works, or says what to do instead."""

import pytest
from matplotlib import pyplot

import spvnb


@pytest.fixture(scope="module")
def module(examples):
    return examples["teaching/if.frag.spv"]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda _: spvnb.Module("a.spv"), "spvnb.read gives a module"),
        (lambda module: spvnb.Corpus([module]), "spvnb.concat joins"),
        (lambda module: module.disassemble("main"), r"use disassemble\(\)\['main'\]"),
        (lambda module: module.explain(module.instructions.position), "one position.* Series$"),
        (lambda module: module.plot.bars(module.instructions), "given by its name"),
        (lambda module: spvnb.concat([module]).join("times.csv"), "join takes a DataFrame"),
    ],
)
def test_an_argument_of_the_wrong_kind(module, call, message):
    with pytest.raises(TypeError, match=message):
        call(module)


@pytest.mark.parametrize("plot", ["opcodes", "constants", "heatmap", "transitions"])
def test_a_plot_refuses_a_top_that_is_no_count(module, plot):
    for top in ("5", -3):
        with pytest.raises(spvnb.SpirvError, match="top must be"):
            getattr(module.plot, plot)(top=top)
    pyplot.close(getattr(module.plot, plot)(top=0).figure)  # A released program may pass 0.


def test_a_chain_refuses_a_top_that_is_no_count(module):
    for draw in (module.markov().graph, module.markov().plot):
        with pytest.raises(spvnb.SpirvError, match="top must be"):
            draw(top="5")


def test_a_part_of_a_name_leads_to_the_module(examples):
    with pytest.raises(KeyError, match=r"did you mean '.*/pbr\.frag\.spv'"):
        examples["pbr"]
    for name in ("glsl", "glsl/", "glsl/*"):
        with pytest.raises(KeyError, match=r"use select\('glsl/\*'\)"):
            examples[name]


def test_a_position_in_place_of_an_id_is_told_the_id(module):
    function = module.functions.iloc[0]
    with pytest.raises(KeyError, match=f"position {function.position}, its id is {function.id}$"):
        module.cfg(function.position)


def test_an_id_as_text_stands_for_its_position(module):
    load = module.instructions.query("opcode == 'OpLoad'").iloc[0]
    assert module.locate(f"%{load.result_id}") == module.locate(load.position)
    assert module.later_writes(f"%{load.result_id}").equals(module.later_writes(load.position))


def test_a_stage_has_the_names_that_compile_takes(module):
    for stage in ("Fragment", "fragment", "frag"):
        assert module.reflect(stage=stage).entry_points.stage.tolist() == ["Fragment"]
    with pytest.raises(KeyError, match="no vert entry point"):
        module.reflect(stage="vert")


def test_a_uniform_address_is_not_taken_for_a_uniform_value(module):
    assert "What it holds may vary" in repr(module.why_divergent("x"))


def test_a_folder_of_source_says_why_it_gave_nothing(tmp_path):
    (tmp_path / "a.frag").write_text("#version 450\nvoid main() {}\n")
    with pytest.warns(spvnb.SpirvWarning, match="shader source and C headers are passed over"):
        assert len(spvnb.load(tmp_path)) == 0
