"""The formats of `save`, and its warning where a suffix promises another."""

import warnings
from xml.etree import ElementTree

import pandas as pd
import pytest
from matplotlib import pyplot

import spvnb

STARTS = {"svg": (b"<svg", b"<?xml"), "png": b"\x89PNG", "pdf": b"%PDF", "html": b"<!DOCTYPE"}


@pytest.fixture(scope="module")
def module(examples):
    return examples["teaching/minimal.comp.spv"]


@pytest.fixture(scope="module")
def texts(module):
    diff = spvnb.diff(module, module.set_name("main", "<other>"))
    return module.disassemble(), module.word_view(), diff


@pytest.mark.parametrize("format", ["svg", "png", "pdf"])
def test_text_stays_text_with_a_warning_that_leads_to_the_picture(texts, format, tmp_path):
    path = tmp_path / f"x.{format}"
    for view in texts:
        with pytest.warns(spvnb.SpirvWarning, match=f"not as .{format}; pass format='{format}'"):
            view.save(path)
        assert path.read_text(encoding="utf-8") == str(view)
        view.save(path, format=format)
        assert path.read_bytes().startswith(STARTS[format])


def test_a_suffix_that_fits_or_promises_nothing_is_silent(texts, tmp_path):
    with warnings.catch_warnings(action="error", category=spvnb.SpirvWarning):
        for name in ("x", "x.txt", "x.frag", "x.html", "x.diff"):
            for view in texts:
                view.save(tmp_path / name)
        texts[0].save(tmp_path / "x.spvasm")
    with pytest.warns(spvnb.SpirvWarning, match=r"module.save\(\) writes the binary"):
        texts[0].save(tmp_path / "x.spv")


def test_a_listings_picture_has_its_lines(module, tmp_path):
    listing = module.disassemble(header=False, debug=False)
    listing.save(tmp_path / "x", format="svg")
    found = ElementTree.parse(tmp_path / "x").iterfind(".//{*}text")
    title, *lines = ("".join(line.itertext()).split() for line in found)
    assert title == [module.name]
    expected = zip(listing.positions, str(listing).splitlines(), strict=True)
    assert lines == [[str(at), *line.split()] for at, line in expected]


def test_a_long_listings_picture_says_that_it_is_cut(tmp_path):
    spvnb.assemble("OpNop\n" * 1200).disassemble().save(tmp_path / "x", format="svg")
    text = (tmp_path / "x").read_text(encoding="utf-8")
    assert text.count("OpNop") == 1000 and "cut after 1,000 lines" in text


def test_a_diff_is_saved_as_a_table(texts, tmp_path):
    texts[2].save(tmp_path / "x.csv", format="csv")
    saved = pd.read_csv(tmp_path / "x.csv")
    assert (len(saved), list(saved)) == (len(texts[2]), list(texts[2].changes))


@pytest.mark.parametrize("format", STARTS)
def test_pictures_go_by_the_suffix_and_repeat_exactly(examples, format, tmp_path):
    views = [examples.sample(12).similarity_map()]
    if format != "pdf":
        views.append(examples["glsl/raymarch.frag.spv"].render(2, 2, seed=1))
    figures, first, second = pyplot.get_fignums(), tmp_path / f"a.{format.upper()}", tmp_path / "b"
    for view in views:
        view.save(first)
        view.save(second, format=format)
        assert first.read_bytes().startswith(STARTS[format])
        assert first.read_bytes() == second.read_bytes()
    assert pyplot.get_fignums() == figures


def test_a_format_that_a_view_lacks_writes_nothing(module, tmp_path):
    with pytest.raises(spvnb.SpirvError, match=r"x.png: this Reflection is saved as \.html$"):
        module.reflect().save(tmp_path / "x.png")
    with pytest.raises(spvnb.SpirvError, match=r"\.png or \.pdf, not as 'gif'"):
        module.disassemble().save(tmp_path / "x.txt", format="gif")
    assert not list(tmp_path.iterdir())
