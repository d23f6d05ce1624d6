"""The explorer, through its controls and from Python."""

import gzip
import io
import re
import zipfile

import ipywidgets
import numpy as np
import pytest
from handmade import binary, in_function, op
from helpers.twins import TWINS
from hypothesis import given
from hypothesis import strategies as st

import spvnb
from spvnb.grammar import Op
from spvnb.widgets.corpus_index import CorpusIndex
from spvnb.widgets.graph_pane import GraphPane
from spvnb.widgets.listing_pane import ListingPane
from spvnb.widgets.viewer import VIEWS

BLUR = "glsl/blur.frag.spv"


@pytest.fixture
def explorer(examples):
    return examples.explore()


@pytest.fixture
def screen(explorer, screen_of):
    return screen_of(explorer)


@pytest.fixture
def twins(also_validate):
    module = spvnb.assemble(TWINS)
    also_validate(module.to_bytes())
    return module


def listed(screen):
    return screen.listed()


def test_the_index_agrees_with_the_parser_of_khronos(examples, parsed_examples, small_batches):
    corpus = spvnb.load({module.name: module.to_bytes() for module in examples})
    assert len(corpus._batches) > 5
    index = CorpusIndex(corpus._contents)
    opcodes = [[each.first_word & 0xFFFF for each in parsed_examples[name]] for name in index.names]
    for name, (number,) in index.facets["opcode"].choices.items():
        assert index.matching("", {"opcode": name}).tolist() == [number in own for own in opcodes]

    @given(st.randoms(use_true_random=True))
    def histograms_agree(random):
        marks = np.array([random.random() < 0.2 for _ in opcodes])
        chosen = [own for own, marked in zip(opcodes, marks, strict=True) if marked]
        counts = np.bincount([opcode for own in chosen for opcode in own])
        expected = {index.grammar.opcode_name(op): n for op, n in enumerate(counts.tolist()) if n}
        assert dict(index.histogram(marks)[["opcode", "count"]].values) == expected

    histograms_agree()


@pytest.mark.parametrize("facet", ["stage", "generator", "capability"])
def test_options_select_what_the_tables_say(examples, explorer, screen, facet):
    holders = {
        "stage": examples.modules["stages"].astype(str).str.split("+").explode(),
        "generator": examples.modules["generator"].astype(str),
        "capability": examples.stats.capabilities(by="module").set_index("module")["capability"],
    }[facet]
    control = screen[facet.capitalize()]
    assert {value for _, value in control.options} == {"", *holders}
    for value in sorted(set(holders))[:12]:
        control.value = value
        assert listed(screen) == sorted(set(holders.index[holders == value]))
        assert explorer.module.name in listed(screen)


def test_filters_combine_and_the_histogram_follows(examples, explorer, screen):
    screen["Name"].value = "BLUR -opt"
    screen["Opcode"].value = "OpPhi"
    names = ["glsl-opt/blur.frag.spv", "hlsl-opt/blur.frag.spv"]
    assert list(explorer.corpus.modules.index) == listed(screen) == names
    assert explorer.filters == {"name": "BLUR -opt", "opcode": "OpPhi"}
    assert f"2 of {len(examples)} modules" in screen.text("title")
    top = examples.select(names).stats.opcodes().head(12)
    bars = re.findall(r'title="(\w+): ([\d,]+) in (\d+) module', screen.html("histogram"))
    assert bars == [(r.opcode, f"{r[2]:,}", str(r.modules)) for r in top.itertuples()]
    screen["Clear"].click()
    assert explorer.corpus is examples
    assert (screen["Name"].value, screen["Opcode"].value) == ("", "")


def test_python_sets_the_controls_and_a_wrong_value_changes_nothing(explorer, screen):
    explorer.filter(stage="Vertex", name="pbr").filter(name=None)
    assert (screen["Stage"].value, screen["Name"].value) == ("Vertex", "")
    with pytest.raises(spvnb.SpirvError, match="did you mean 'OpPhi'"):
        explorer.filter(stage="Fragment", opcode="OpPhy")
    with pytest.raises(TypeError, match="name is a string"):
        explorer.filter(name=3)
    assert explorer.filters == {"stage": "Vertex"}


def test_a_bar_turns_its_filter_on_and_off(explorer, screen):
    screen.click("histogram", "OpPhi")
    assert explorer.filters == {"opcode": "OpPhi"}
    screen.click("histogram", "OpPhi")
    assert explorer.filters == {}


def test_the_module_stays_while_it_passes(explorer, screen):
    explorer.module, explorer.position = BLUR, 20
    explorer.filter(stage="Fragment")
    assert (explorer.module.name, explorer.position, screen.chosen()) == (BLUR, 20, BLUR)
    explorer.filter(name="no such (name")
    assert (explorer.module, explorer.position, len(explorer.corpus)) == (None, None, 0)
    assert "No instructions pass" in screen.text()
    with pytest.raises(spvnb.SpirvError, match="no module is chosen"):
        explorer.position = 0


def test_any_module_can_be_shown(examples, explorer, screen):
    explorer.module = examples[BLUR]
    assert screen.chosen() == BLUR
    explorer.module = edited = examples[BLUR].remap(spvnb.Remap.STRIP)
    assert explorer.module is edited
    assert screen.chosen() is None
    with pytest.raises(KeyError, match="did you mean"):
        explorer.module = "blur.frag.spv"


def test_observers_hear_of_each_change(explorer, screen):
    heard = []
    explorer.observe(lambda changed: heard.append((changed.module.name, changed.position)))
    screen.choose(BLUR)
    screen["→"].click()
    screen["→"].click()
    screen["×"].click()
    assert heard == [(BLUR, None), (BLUR, 0), (BLUR, 1), (BLUR, None)]


def test_the_still_picture_is_the_static_view_with_the_instruction_marked(examples, screen_of):
    module = examples[BLUR]
    position = int(module.instructions.query("opcode == 'OpFDiv'")["position"].iloc[-1])
    screen = screen_of(explorer := module.explore(position=position))
    expected = {
        "summary": module,
        "listing": module.disassemble().highlight(position),
        "words": module.word_view(limit=150).highlight(position),
        "instruction": module.explain(position),
    }
    for view, static in expected.items():
        screen["tabs"].value = view
        assert explorer.view == view
        assert static._repr_html_() in explorer._repr_html_()
    for wrong in (-1, len(module.instructions), 1.5):
        with pytest.raises(spvnb.SpirvError, match="no instruction has the position"):
            explorer.position = wrong


def test_the_function_follows_the_instruction_until_another_is_chosen(examples, screen_of):
    module = examples[BLUR]
    screen = screen_of(explorer := module.explore(view="graph"))
    assert [label for label, _ in screen["Function"].options] == list(module.functions["name"])
    explorer.position = len(module.instructions) - 2
    assert screen["Function"].label == "gaussian"
    screen["Function"].label = "main"
    assert "<strong>main</strong>" in explorer._repr_html_()


def test_a_click_that_names_no_instruction_is_ignored(examples, screen_of):
    screen = screen_of(explorer := examples[BLUR].explore(view="words"))
    screen.click("view", f"offset {examples[BLUR].instructions['offset'][7]}")
    for stale in ("position 99999", "offset 0", f"id {2**70}", "position x", "resource uv", " "):
        screen.click("view", stale)
        assert explorer.position == 7
    assert screen["↩ Back"].disabled


def rows(screen):
    """The positions that a click in the open tab can choose, and those that are marked."""
    found = re.findall(r'data-report="position (\d+)"( data-marked)?', screen.html("view"))
    return [int(at) for at, _ in found], [int(at) for at, is_marked in found if is_marked]


def test_lint_lists_the_findings_and_jumps_are_undone_from_any_tab(flawed, screen_of):
    module = flawed["water.frag.spv"]
    (finding,) = module.lint().itertuples()
    screen = screen_of(explorer := module.explore(view="lint", position=3))
    assert rows(screen) == ([finding.position], [])
    assert "It has no finding" in screen.text("view")
    for position in (finding.position, finding.cause):
        screen.click("view", f"position {position}")
        assert rows(screen)[1] == [finding.position]
        assert finding.message in screen.text("view")
    for view, position in (("words", finding.position), ("summary", 3)):
        explorer.view = view
        screen["↩ Back"].click()
        assert (explorer.view, explorer.position) == (view, position)
    assert screen["↩ Back"].disabled


@pytest.mark.parametrize("name", [BLUR, "glsl-debug/pbr.frag.spv"])
def test_cost_agrees_with_the_tables(examples, screen_of, name):
    module = examples[name].remap(spvnb.Remap.STRIP) if name == BLUR else examples[name]
    screen = screen_of(module.explore(view="cost"))
    figures = re.findall(r'sv-inspector-figure">([\d,]+)', screen.html("view"))
    figures = [int(figure.replace(",", "")) for figure in figures]
    assert sum(figures) == module.costs["weighted_operations"].item()
    assert figures == sorted(figures, reverse=True)
    if name != BLUR:
        lines = module.line_costs.query("weighted_operations > 0")["weighted_operations"]
        assert figures == sorted(lines, reverse=True)
    screen.click("view", f"position {(second := rows(screen)[0][1])}")
    assert rows(screen)[1] == [second]
    assert "of the module" in screen.text("view")


def test_uniformity_lists_what_varies_and_says_why(flawed, screen_of):
    module = flawed["water.frag.spv"]
    screen = screen_of(module.explore(view="uniformity"))
    varying = module.uniformity.query("value > 'uniform' or condition > 'uniform'")["position"]
    assert sorted(rows(screen)[0]) == list(varying)
    screen.click("view", f"position {(sample := module.lint()['position'].item())}")
    chains = [module.why_divergent(sample, of=of).table for of in ("value", "control")]
    listed, marked = rows(screen)
    assert listed[len(varying) :] == [at for chain in chains for at in chain["position"]]
    assert marked == [sample]


def test_a_long_list_follows_the_chosen_instruction(examples, screen_of):
    module = examples["glsl/pbr.frag.spv"]
    last = module.uniformity.query("value > 'uniform'")["position"].iloc[-1]
    screen = screen_of(explorer := module.explore(view="uniformity"))
    assert last not in rows(screen)[0] and "Showing 1 to 150 of" in screen.text("view")
    explorer.position = last
    assert rows(screen)[1] == [last]


def test_resources_that_share_a_name_are_told_apart(twins, screen_of):
    screen = screen_of(explorer := twins.explore(view="reflection"))
    for variable in twins.reflect().resources["id"]:
        screen.click("view", f"id {variable}")
        assert explorer.position == twins.definition(variable).position
        assert re.findall(r'"id (\d+)" data-marked', screen.html("view")) == [str(variable)]
    for access in twins.accesses.itertuples():
        explorer.position = access.position
        assert re.findall(r'"id (\d+)" data-marked', screen.html("view")) == [str(access.variable)]


def test_the_run_and_the_chosen_instruction_follow_each_other(examples, screen_of):
    module = examples["glsl-debug/reduce.comp.spv"]
    run = module.run(seed=1)
    trace, now = run.trace(), r'sv-stepper-now" data-report="(\d+)'
    screen = screen_of(explorer := module.explore(view="step"))
    assert explorer.position is None
    screen["Step →"].click()
    assert explorer.position == trace["position"][1]
    explorer.position = barrier = trace.query("opcode == 'OpControlBarrier'")["position"].iloc[-1]
    assert re.findall(now, screen.html()) == [str(barrier)]

    screen["Invocation"].value = 255
    others = set(trace["position"]) - set(run.trace(255)["position"])
    explorer.position = min(others)
    assert "Invocation 255 did not execute this, so here is invocation 0" in screen.text()
    assert re.findall(now, screen.html()) == [str(min(others))]
    explorer.position = 0
    assert "it is never executed" in screen.text()


def test_step_runs_the_entry_point_of_the_chosen_instruction(twins, screen_of):
    screen = screen_of(explorer := twins.explore(view="step"))
    for name, position in zip(("first", "second"), twins.accesses["position"], strict=True):
        explorer.position = position
        assert f"Calls {name}" in screen.text()


def test_step_takes_a_run_of_the_users_and_says_why_it_has_none(examples, explorer, screen):
    module = examples["teaching-opt/phi.frag.spv"]
    explorer.run = run = module.run({"x": 1})
    assert (explorer.module, explorer.view, explorer.run) == (module, "step", run)
    explorer.position = run.instructions.query("count == 0")["position"].iloc[0]
    assert "was not executed in this run" in screen.text()
    with pytest.raises(TypeError, match="not a Module"):
        explorer.run = module
    explorer.module = "glsl/pathtrace.rgen.spv"
    with pytest.raises(spvnb.SpirvError) as refusal:
        explorer.module.run()
    assert explorer.run is None and str(refusal.value) in screen.text("pane")


def test_the_listing_takes_each_margin(examples, screen_of):
    screen = screen_of(explorer := examples[BLUR].explore())
    (listing,), margins = screen.all(ListingPane), []
    for name in screen["Margin"].options:
        screen["Margin"].value = name
        margins.append(listing.margin and listing.margin.kind)
    assert margins == [None, "remarks", "figures", "levels", "figures"]
    explorer.module = examples["glsl/pathtrace.rgen.spv"]
    assert listing.margin is None and "cannot be run" in screen.text("pane")


def test_back_from_uploads_finds_all_as_it_was(examples, explorer, screen):
    explorer.filter(stage="Fragment", name="blur").module = "hlsl/blur.frag.spv"
    explorer.view, explorer.position = "cost", 5
    screen.click("view", f"position {rows(screen)[0][0]}")
    before = repr(explorer), screen.html(), screen.chosen(), list(explorer.corpus.modules.index)
    for name in ("a.spv", "b.spv"):
        screen.upload({name: examples[0].to_bytes()})
        explorer.view, explorer.position = "words", 1
        assert screen["↩ Back"].disabled
    screen["Back"].click()
    after = repr(explorer), screen.html(), screen.chosen(), list(explorer.corpus.modules.index)
    assert after == before
    assert (screen["Stage"].value, screen["Name"].value) == ("Fragment", "blur")
    screen["↩ Back"].click()
    assert explorer.position == 5


def test_a_pane_is_made_when_its_tab_first_opens(examples, screen_of, monkeypatch):
    made = []
    monkeypatch.setattr(ipywidgets.Widget, "_widget_construction_callback", made.append)
    explorer = examples.explore()
    for view, count in (("summary", 0), ("graph", 1), ("listing", 2), ("graph", 2)):
        explorer.view = view
        assert sum(isinstance(each, ListingPane | GraphPane) for each in made) == count


def test_a_view_that_fails_shows_why(screen_of):
    explorer = spvnb.load({"bare.spv": binary(op(Op.Nop))})[0].explore(view="graph")
    assert "bare.spv: the module has no functions" in screen_of(explorer).text("pane")


def test_an_interrupted_view_does_not_leave_the_one_before(explorer, screen, monkeypatch):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr(spvnb.Module, "run", interrupt)
    with pytest.raises(KeyboardInterrupt):
        explorer.view = "step"
    assert screen.text("pane") == "This view could not be drawn: KeyboardInterrupt()"


@pytest.mark.parametrize(
    "data",
    [
        binary(),
        binary(op(60000, 1, 2), op(Op.Capability, 77777), op(Op.EntryPoint, 99, 5, 0)),
        in_function(op(Op.Load, 7, 8, 9), op(Op.Branch, 55)),
    ],
)
def test_nonsense_can_be_explored(data, screen_of):
    corpus = spvnb.load({"a": data, "b": data})
    screen = screen_of(explorer := corpus.explore())
    for position in [None, *range(len(corpus[0].instructions))]:
        explorer.position = position
        for view in VIEWS:
            explorer.view = view
            assert screen.text("pane") or screen.all((ListingPane, GraphPane))
    assert "Markov explorer" in corpus.explore_markov()._repr_html_()


def test_names_stay_text(screen_of):
    name = '<img src=x>"$a$\x1b'
    module = spvnb.assemble(
        'OpEntryPoint Vertex %1 "main"\nOpName %1 "<img src=y>"\n%2 = OpTypeVoid\n'
        "%3 = OpTypeFunction %2\n%1 = OpFunction %2 None %3\n%4 = OpLabel\nOpReturn\nOpFunctionEnd"
    )
    explorer = spvnb.load(dict.fromkeys([name, "z"], module.to_bytes())).explore()
    screen = screen_of(explorer.filter(name="<img"))
    explorer.position = 1
    for view in VIEWS:
        explorer.view = view
        assert "<img src=" not in screen.html() + explorer._repr_html_()
    assert listed(screen) == ['<img src=x>"$a$\\x1b']
    assert 'OpName %_img_src_y_ "<img src=y>"' in screen.text("line")


def zipped(data):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("in/a.spv", data)
    return buffer.getvalue()


FORMS = {
    "a.spv": lambda module: module.to_bytes(),
    "a.spv.gz": lambda module: gzip.compress(module.to_bytes()),
    "a.zip": lambda module: zipped(module.to_bytes()),
    "a.spvasm": lambda module: bytes(module.disassemble(raw_ids=True)),
    "a.h": lambda module: f"const uint32_t a[] = {{{', '.join(map(hex, module.words))}}};".encode(),
}


@pytest.mark.parametrize("name", FORMS)
def test_an_upload_may_be_of_any_form(examples, explorer, screen, name):
    screen.upload({name: FORMS[name](examples[BLUR])})
    assert explorer.module.words[5:].tolist() == examples[BLUR].words[5:].tolist()
    assert len(explorer.corpus) == 1
    screen["Back"].click()
    assert explorer.corpus is examples


@pytest.mark.parametrize("name", FORMS)
@pytest.mark.parametrize("data", [b"", b"\x03\x02\x23\x07<b>", b"PK\x03\x04 no"])
def test_a_bad_upload_is_explained_and_loses_nothing(explorer, screen, name, data):
    explorer.filter(stage="Vertex").position = 3
    before = repr(explorer)
    screen.upload({name: data})
    if name != "a.spvasm" or data:  # no text at all is a module of no instructions
        assert repr(explorer) == before
        assert name in screen.text()


def test_an_upload_of_several_files_brings_the_filters_and_tells_of_bad_ones(examples, screen_of):
    data = examples[BLUR].to_bytes()
    screen = screen_of(examples[BLUR].explore())
    assert "Opcodes" not in screen.text()
    screen.upload({"a.spv": data, "b.spv": data, "cut.spv": data[:42]})
    assert listed(screen) == ["a.spv", "b.spv"]
    assert "1 of 3 modules could not be loaded" in screen.text()


def test_the_output_falls_back_to_the_same_still_picture_each_time(examples):
    first, second = (examples.explore().filter(name="blur")._repr_mimebundle_() for _ in "12")
    live = "application/vnd.jupyter.widget-view+json"
    assert first.pop(live) != second.pop(live)
    assert first == second
    assert first["text/plain"].startswith(
        f"<spvnb.Explorer: {sum('blur' in m.name for m in examples)} of"
    )
    assert BLUR in first["text/html"]
    assert examples[0]._repr_html_() in first["text/html"]
