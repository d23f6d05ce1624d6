"""The listing: its options, slices and highlights, and the view in a browser."""

import re

import pytest
from browser import chromium, show

import spvnb

TEXT = """
OpCapability Shader  OpMemoryModel Logical GLSL450  OpEntryPoint Fragment %main "main"
OpName %main "main"  OpName %x "x"  OpName %twice "twice(f1;"  OpName %half "half"
%void = OpTypeVoid  %fn = OpTypeFunction %void  %float = OpTypeFloat 32
%vec = OpTypeVector %float 2  %ptr = OpTypePointer Private %vec  %x = OpVariable %ptr Private
%half = OpConstant %float 0.5  %40 = OpConstantComposite %vec %half %half
%main = OpFunction %void None %fn  %30 = OpLabel  OpStore %x %40  OpReturn  OpFunctionEnd
%twice = OpFunction %void None %fn  %31 = OpLabel  %32 = OpLoad %vec %x  OpReturn  OpFunctionEnd
"""


@pytest.fixture(scope="module")
def module():
    return spvnb.assemble(TEXT)


def plain(html):
    return re.sub(r"<style>.*?</style>|<(\"[^\"]*\"|[^>\"])*>", "", html)


def test_slices_count_positions_in_the_module(module):
    listing = module.disassemble(indent=False)
    assert str(listing[17]) == "OpStore %x %40\n"
    assert listing[-2:].positions.tolist() == [23, 24]
    assert listing["twice"].positions.tolist() == [20, 21, 22, 23, 24]
    assert listing["twice"][:22].positions.tolist() == [20, 21]
    assert listing.function().positions.tolist() == [15, 16, 17, 18, 19]
    assert "No instructions" in listing[5:5]._repr_html_()
    with pytest.raises(spvnb.SpirvError, match="did you mean 'twice'"):
        listing["twise"]
    with pytest.raises(spvnb.SpirvError, match="no position 25"):
        listing[25]


def test_debug_instructions_are_hidden_but_their_names_stay(module):
    text = str(module.disassemble(debug=False))
    assert text == re.sub(r" *OpName.*\n", "", str(module.disassemble()))


def test_inlined_constants(module):
    listing = module.disassemble(inline_constants=True)
    for text in (str(listing), plain(listing._repr_html_())):
        assert "OpStore %x (0.5, 0.5)" in text
        assert "OpName %half" in text


def test_highlights_with_context(module):
    table, listing = module.instructions, module.disassemble(indent=False)
    is_return = table["opcode"] == "OpReturn"
    for given in ([23, 18], is_return, table[is_return], table["position"][is_return]):
        assert listing.highlight(given, context=1).positions.tolist() == [17, 18, 19, 22, 23, 24]
    hits = listing.highlight([18, 23], context=0)
    assert str(hits) == "OpReturn  ; <--\n; ... 4 more\nOpReturn  ; <--\n"
    assert hits._repr_html_().count("<mark>") == 2
    assert module.disassemble(debug=False).highlight(4, context=1).positions.tolist() == [2, 4, 7]


def test_a_huge_module_is_cut_but_shows_every_part_and_the_highlight():
    names = 'OpName %x "x"\n' * 20_000
    module = spvnb.assemble(
        TEXT.replace("OpName", names + "OpName", 1).replace(
            "OpStore", "OpNop " * 80_000 + "OpStore"
        )
    )
    listing = module.disassemble()
    html = listing._repr_html_()
    assert "Showing 1,000 of 100,025 instructions" in html
    assert "<strong>twice</strong>" in html
    assert len(html) < 150_000
    assert len(repr(listing)) < 5000
    assert "<mark><u>70000" in listing.highlight(70_000)._repr_html_()


def test_names_stay_text():
    hostile = '<img src=x onerror=\\"alert(1)\\">'
    text = f'OpName %s "{hostile}" %s = OpTypeStruct ' + TEXT.replace("twice(", hostile)
    module = spvnb.assemble(text, name=hostile)
    assert "<img" not in module.disassemble()._repr_html_() + module.word_view()._repr_html_()


def test_the_view_says_what_the_text_says_and_links_only_to_what_it_shows(module):
    html = module.disassemble()[12:]._repr_html_()
    assert html == spvnb.assemble(TEXT).disassemble()[12:]._repr_html_()
    shown = re.findall(r"^\d+ +(.*)", plain(str(html).replace("<pre>", "\n")), re.MULTILINE)
    assert shown == str(module.disassemble(indent=False)[12:]).splitlines()
    assert set(re.findall(r'href="#([^"]+)', html)) < set(re.findall(r' id="([^"]+)', html))
    assert 'title="Pointer: ptr&lt;Private, vec2&lt;f32&gt;&gt;"' in html


def test_ids_light_up_and_link_inside_their_own_copy_of_the_listing(module, need):
    with chromium(need("chromium")) as browser:
        page = show(browser, module.disassemble()._repr_html_() * 2)
        # JupyterLab gives each link a handler that goes to the first element with that id.
        page.locator("a").evaluate_all("all => all.forEach(a => a.onclick = () => window.lab = 1)")
        first, second = page.locator(".sv-listing").all()
        second.get_by_text("Globals").click()
        definition, use = (second.locator("a", has_text="%x").nth(n) for n in (1, -1))
        assert not definition.is_visible()
        use.hover()
        assert second.locator(".sv-lit").all_text_contents() == ["%x"] * 4
        use.click()
        assert 0 <= definition.bounding_box()["y"] < page.viewport_size["height"]
        assert definition.is_visible()
        assert second.locator(".sv-pin").count() == 4
        assert first.locator(".sv-pin").count() == 0
        assert page.evaluate("window.lab") is None


def test_instructions_are_picked_as_they_are_highlighted(module):
    listing, table = module.disassemble(), module.instructions
    in_twice = table["block"] == 31  # null outside blocks
    for key in ([23, 21, 22], in_twice, table[in_twice]):
        assert listing[key].positions.tolist() == [21, 22, 23]
        assert listing.highlight(key, context=0).positions.tolist() == [21, 22, 23]
    assert listing["main"][[17, 22]].positions.tolist() == [17]
    with pytest.raises(spvnb.SpirvError, match="a flag for each of 25 instructions"):
        listing[[True, False]]
    with pytest.raises(spvnb.SpirvError, match="no position -26"):
        listing[-26]


def test_a_word_view_is_saved_like_a_listing(module, tmp_path):
    view = module.word_view()[:3]
    view.save(tmp_path / "words.txt")
    view.save(tmp_path / "words.html")
    assert (tmp_path / "words.txt").read_text(encoding="utf-8") == str(view)
    assert "07230203" in (tmp_path / "words.html").read_text(encoding="utf-8")


def test_the_repr_of_a_long_listing_shows_its_start(examples):
    listing = examples["glsl/pbr.frag.spv"].disassemble()
    assert repr(listing).splitlines()[:-1] == str(listing).splitlines()[: 5 + 60]
    assert repr(listing[100:].highlight(3)).splitlines()[:-1] == str(listing[100:160]).splitlines()
