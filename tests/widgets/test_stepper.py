"""The stepper's controls, and what it shows."""

import re

import numpy as np
import pytest

import spvnb
from spvnb.views.core import palette
from spvnb.views.core.short_values import exact_value, short_value
from spvnb.views.graphs import way
from spvnb.widgets.live_picture import LivePicture


def stepper_of(module, inputs=None, invocation=0, **options):
    run = module.run(inputs, **options)
    return run.explore(invocation), run.trace(invocation)


def test_buttons_slider_clicks_and_python_agree(examples, screen_of):
    stepper, trace = stepper_of(examples["teaching/call.frag.spv"], {"point": [3, 4]})
    screen, call = screen_of(stepper), trace.index[trace.opcode == "OpFunctionCall"][0]
    assert screen["← Back"].disabled
    screen["← Back"].click()
    screen["Step →"].click()
    assert stepper.step == 1
    screen["moves"].children[-1].value = call
    assert "calls hypotenuse" in screen.text()
    screen["Step →"].click()
    assert "Calls main:15 › hypotenuse:10" in screen.text()
    screen["Out"].click()
    after = stepper.step
    assert repr(stepper).endswith("OpStore %result %48 → 5.0>")
    stepper.step = call
    screen["Over"].click()
    assert stepper.step == after == screen["moves"].children[-1].value
    products = trace[trace.opcode == "OpFMul"]
    for step in products.index:
        screen.click("step", str(products.position[step]))
        assert stepper.step == step
    screen["End"].click()
    assert stepper.step == trace.index[-1] and screen["Step →"].disabled
    screen["Start"].click()
    screen["Line"].click()
    assert stepper.step == trace.index[trace.line == 15][0]


@pytest.mark.parametrize(
    ("x", "expected"),
    [(-3, "%26 if from %21 %30 9.0 came from %27"), (1, "%26 0.0 came from %21 %30 if from %27")],
)
def test_a_phi_shows_its_choice(examples, screen_of, x, expected):
    stepper, trace = stepper_of(examples["teaching-opt/phi.frag.spv"], {"x": x})
    stepper.step = trace.index[trace.opcode == "OpPhi"][-1]
    screen = screen_of(stepper)
    assert expected in screen.text()
    pair = re.search(r"(%\d+) \S+ came from (%\d+)", expected).groups()
    assert tuple(re.findall(r'"sv-stepper-taken">(.*?)<', screen.html())) == pair
    assert f"Block %22, entered from {pair[1]}" in screen.text()


def test_another_invocation_and_its_lanes(examples, screen_of):
    stepper, trace = stepper_of(examples["glsl-debug/reduce.comp.spv"], invocation=3, groups=2)
    screen = screen_of(stepper)
    stepper.step = trace.index[trace.active == 4][0]
    assert "4 of 32 lanes active" in screen.text()
    screen["Invocation"].value = 300
    assert (stepper.invocation, stepper.step) == (300, 0)
    assert "workgroup 1, local index 44" in screen.text()
    for name, wrong in (("invocation", 512), ("invocation", 0.5), ("step", 10**6), ("step", "1")):
        with pytest.raises(spvnb.SpirvError, match=f"reduce.comp.spv: {name}s go from 0 to"):
            setattr(stepper, name, wrong)
    assert (stepper.invocation, stepper.step) == (300, 0)


def test_a_function_is_laid_out_once(examples, screen_of, monkeypatch):
    titles, lay_out = [], way.lay_out
    monkeypatch.setattr(way, "lay_out", lambda model: titles.append(model.title) or lay_out(model))
    stepper, trace = stepper_of(examples["glsl/raymarch.frag.spv"], seed=1)
    for step in trace.drop_duplicates("block").index:
        stepper.step = step
    assert len(titles) == len(set(titles)) == trace.function.nunique()


def test_the_still_picture_is_deterministic_and_escaped(examples, screen_of):
    text = str(examples["teaching/call.frag.spv"].disassemble()).replace("point", "<p>$")
    text = text.replace("%<p>$", "%point").replace("hypotenuse(", "<q>(")
    module = spvnb.assemble(text, name="<r>")
    first, second = (stepper_of(module)[0] for _ in range(2))
    first.step = -1
    first.step = second.step = 15
    html = first._repr_mimebundle_()["text/html"]
    assert html == second._repr_html_()
    assert all(f"&lt;{tag}&gt;" in html and f"<{tag}>" not in html for tag in "pqr")


def test_values_are_short():
    tenth = float(np.float32(0.1))
    record = np.array((tenth, [1, 2]), [("t", "f4"), ("size", "u4", 2)])
    values = [tenth, 2.0, -0.0, 1e-30, 16777216.0, np.nan, -np.inf, True, 2**63, record[()]]
    assert list(map(short_value, values)) == [
        *("0.1", "2.0", "-0.0", "1e-30", "16777216.0", "NaN", "-inf", "true", str(2**63)),
        "{t: 0.1, size: [1, 2]}",
    ]
    assert exact_value([float(np.float32(1 / 3)), 1 / 3]) == "[0.33333334, 0.3333333333333333]"
    assert short_value(np.broadcast_to(7, 10**12), 12) == "[7, 7, 7, 7…"


def test_a_click_on_a_picture_opens_that_pixel_and_the_mark_follows(examples, screen_of):
    picture = examples["glsl/raymarch.frag.spv"].render(6, 4, {"frame": {"resolution": [6, 4]}})
    screen = screen_of(LivePicture(picture._view, picture.run._execution))
    screen.click("picture", "6 0")
    assert "Calls" not in screen.text()
    for x, y in ((5, 1), (0, 3)):
        screen.click("picture", f"{x} {y}")
        assert f"pixel ({x}, {y}): {len(picture.trace(x, y)):,} steps" in screen.text()
        assert f"Pixel ({x}, {y}) {short_value(picture.array[y, x])}" in screen.text("picture")
    screen["Invocation"].value = 7
    assert "Pixel (1, 1)" in screen.text("picture")


def test_the_current_block_is_drawn_though_its_function_is_folded(examples, screen_of):
    head, _, _ = str(examples["teaching/call.frag.spv"].disassemble()).partition("OpLabel")
    chain = "".join(f"OpBranch %b{n}\n%b{n} = OpLabel\n" for n in range(120))
    stepper, trace = stepper_of(spvnb.assemble(f"{head}OpLabel\n{chain}OpReturn\nOpFunctionEnd"))
    for step in (0, 121, 241):
        stepper.step = step
        nodes = re.findall(r'<g class="sv-node">.*?</g>', stepper._repr_html_())
        (marked,) = [node for node in nodes if palette.THEME["mark"].light in node]
        assert f"block {trace.block[step]}," in marked and len(nodes) < 60


def test_a_huge_buffer_is_not_copied(examples, screen_of):
    inputs = {"source": {"values": np.ones(1 << 19, np.float32)}, "range": {"count": 9}}
    stepper, _ = stepper_of(examples["glsl/reduce.comp.spv"], inputs)
    assert "source 2.0 MiB, too large to follow" in screen_of(stepper).text()
