"""The pass explorer, used through its controls."""

import re

import pytest
from helpers import fake_optimizer

import spvnb

SHADER = """OpCapability Shader OpMemoryModel Logical GLSL450 OpEntryPoint GLCompute %main "<i>m"
OpSource GLSL 450 %void = OpTypeVoid %type = OpTypeFunction %void
%main = OpFunction %void None %type %entry = OpLabel OpNop OpReturn OpFunctionEnd"""


@pytest.fixture
def fake(tmp_path, monkeypatch):
    fake_optimizer.install(tmp_path, monkeypatch)


def test_the_arrows_skip_steps_that_change_nothing_until_asked(fake, screen_of):
    explorer = spvnb.assemble(SHADER, name="<i>name").passes().explore()
    screen = screen_of(explorer)
    assert [step for _, step in screen["Step"].options] == [2, 5]
    assert (explorer.step, screen["←"].disabled) == (2, True)
    assert "OpNop" in screen.text("pane")
    screen["→"].click()
    assert (explorer.step, screen["Step"].value, screen["→"].disabled) == (5, 5, True)
    screen["idle"].value = True
    screen["←"].click()
    assert (explorer.step, len(screen["Step"].options)) == (4, 7)
    assert "No differences" in screen.text("pane")
    explorer.step, explorer.view, explorer.all_steps = "drop-nops", "graph", False
    assert (screen["Step"].value, screen["tabs"].value, screen["idle"].value) == (2, "graph", False)
    before, after = screen.text("pane").split("After")
    assert ("OpNop" in before, "OpNop" in after, "OpReturn" in after) == (True, False, True)
    for html in (screen.html(), explorer._repr_html_()):
        assert "<i>name" not in html
        assert "<i>m" not in html
    for attribute, value in (("step", 7), ("view", "graf")):
        with pytest.raises(spvnb.SpirvError):
            setattr(explorer, attribute, value)
    assert repr(explorer).endswith("graph of step 2. drop-nops (11 → 10 instructions)>")


def test_a_cut_diff_says_how_the_passes_show_the_rest(fake):
    passes = spvnb.assemble(SHADER.replace("OpNop", "OpNop " * 300)).passes()
    for view in (passes, passes.explore()):
        assert "passes.diff(2, max_lines=None) shows" in view._repr_html_()
    assert "Not shown" not in passes.diff(2, max_lines=None)._repr_html_()


def test_a_module_with_no_function_that_no_pass_changes(fake, screen_of):
    explorer = spvnb.assemble("OpCapability Shader").passes().explore(view="graph")
    assert explorer.step == 0
    assert "no functions" in screen_of(explorer).text("pane")


def test_the_graph_follows_a_function_until_it_is_removed(need, examples, screen_of):
    need("spirv-opt")
    passes = examples["teaching/call.frag.spv"].passes()
    explorer = passes.explore("inline-entry-points-exhaustive", view="graph")
    screen = screen_of(explorer)
    screen["Function"].index = 1
    assert screen.text("pane").count("OpReturnValue") >= 2
    screen["→"].click()
    assert "The function is gone" in screen.text("pane")
    screen["→"].click()
    assert screen["Function"].label == "main"


def test_the_advice_under_a_cut_graph_works(fake, screen_of):
    copies = "".join(f"%{100 + n} = OpUndef %int " for n in range(60))
    text = SHADER.replace("OpNop", f"{copies} OpNop").replace(
        "%type =", "%int = OpTypeInt 32 0 %type ="
    )
    passes = spvnb.assemble(text).passes()
    shown = screen_of(passes.explore(view="graph")).text("pane")
    assert "max_lines" not in shown
    before, after = (eval(code, {"passes": passes}) for code in re.findall(r"passes\.\S+", shown))
    assert (before.module, after.module) == (passes.module(1), passes.module(2))
