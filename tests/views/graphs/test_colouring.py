"""Control-flow graphs coloured by uniformity and by cost."""

from xml.etree import ElementTree

import pytest
from click.testing import CliRunner
from helpers.divergent import divergent_shader

import spvnb
from spvnb.analysis.values.levels import LEVELS
from spvnb.cli import main
from spvnb.views.core.palette import LEVEL_COLOURS


@pytest.fixture(scope="module")
def module(valid):
    return valid(divergent_shader())


def badges(graph):
    return {node.title: [badge.text for badge in node.badges] for node in graph._model.nodes}


def test_each_level_has_a_colour_of_its_own():
    assert tuple(LEVEL_COLOURS) == LEVELS
    assert len(set(LEVEL_COLOURS.values())) == len(LEVELS)


def test_blocks_show_their_control_and_loops_their_trips(module):
    graph = module.cfg(color="uniformity")
    assert badges(graph)["%header"] == ["4 trips", "uniform"]
    assert badges(graph)["%inside"] == ["divergent"]
    assert badges(graph)["%after"][-1] == "uniform"
    assert [entry.label for entry in graph._model.legend][:3] == [
        "uniform",
        "divergent",
        "divergent branch",
    ]


def test_only_the_jumps_of_the_divergent_branch_are_marked(module):
    model = module.cfg(color="uniformity")._model
    titles = {node.key: node.title for node in model.nodes}
    marked = {(titles[edge.source], edge.label) for edge in model.edges if edge.colour}
    assert marked == {("%test", "true"), ("%test", "false")}


def test_a_stack_shows_the_worst_that_it_holds(module):
    folded = badges(module.cfg(color="uniformity", max_blocks=3))
    assert "≤ divergent" in [each[-1] for each in folded.values()]


def test_a_block_that_constants_cut_off_never_runs(assembled):
    body = """OpSelectionMerge %end None
    OpBranchConditional %no %dead %end
    %dead = OpLabel
    OpBranch %end
    %end = OpLabel"""
    cut_off = assembled(globals="%no = OpConstantFalse %bool", body=body)
    last = [each[-1] for each in badges(cut_off.cfg(color="uniformity")).values()]
    assert last == ["uniform", "never runs", "uniform"]


def test_the_levels_are_those_of_the_table(examples):
    for example in list(examples)[::7]:
        worst = example.uniformity.groupby("block")["control"].max()
        drawn = dict(example.cfg(color="uniformity").to_networkx().nodes(data="control"))
        assert drawn == {block: worst[block] for block in drawn}, example.name


@pytest.mark.parametrize(
    ("color", "figure"),
    [("cost", "weighted_operations"), ("texture", "texture"), ("max_live", "max_live")],
)
def test_a_figure_shades_the_blocks(module, color, figure):
    figures, model = module.block_costs.set_index("id")[figure], module.cfg(color=color)._model
    assert {node.key: int(node.badges[-1].text) for node in model.nodes} == figures.to_dict()
    assert max(model.nodes, key=lambda node: node.shade).key == figures.idxmax()
    assert model.legend[0].label.startswith(figure)


def test_pictures_and_dot_have_the_colours(module, tmp_path):
    graph = module.cfg(color="uniformity")
    graph.save(tmp_path / "graph.svg")
    fills = {each.get("fill") for each in ElementTree.parse(tmp_path / "graph.svg").iter()}
    assert LEVEL_COLOURS["divergent"] in fills
    assert LEVEL_COLOURS["divergent"] in graph.dot.source
    assert LEVEL_COLOURS["divergent"] not in module.cfg().dot.source


def test_the_command_takes_a_colour(module):
    result = CliRunner().invoke(main, ["cfg", "--color", "uniformity"], input=module.to_bytes())
    assert "4 trips" in result.stdout


def test_wrong_colours_are_refused(module):
    with pytest.raises(spvnb.SpirvError, match="did you mean 'uniformity'"):
        module.cfg(color="uniformty")
    with pytest.raises(spvnb.SpirvError, match="give one of them"):
        module.cfg(color="cost", shade={})
