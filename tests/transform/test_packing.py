"""Sizes by group and under further codecs, against calling each compressor directly."""

import bz2
import gzip
import lzma
import threading
import zlib
from functools import partial

import pandas as pd
import pytest
import zstandard
from matplotlib import pyplot

import spvnb
from spvnb.transform import packing

DIRECT = {
    "xz": lzma.compress,
    "xz-0": partial(lzma.compress, preset=0),
    "zlib": zlib.compress,
    "zstd": zstandard.compress,
    "bz2": bz2.compress,
}
CODECS = ["xz", "xz-0", "zlib", "zstd", bz2.compress]


@pytest.fixture(scope="module")
def corpus(examples):
    few = examples.select([name for name in examples.modules.index if "teaching/" in name][:7])
    return few.assign(side=["b", "a", None, "b", "a", "b", None], half=[0, 0, 0, 0, 1, 1, 1])


@pytest.fixture(autouse=True)
def close_figures():
    yield
    pyplot.close("all")


@pytest.mark.parametrize("together", [True, False])
@pytest.mark.parametrize("step", [1 << 19, 700])
def test_each_group_has_the_sizes_that_the_compressors_give(corpus, monkeypatch, together, step):
    monkeypatch.setattr(packing, "_STEP_BYTES", step)
    table = corpus.compression(codecs=CODECS, by="side", together=together).table
    assert list(table.columns) == ["side", "form", "codec", "size_bytes", "share"]
    assert table.side.fillna("null").unique().tolist() == ["a", "b", "null"]
    for side, rows in table.groupby(table.side.fillna("null")):
        part = corpus.select(corpus.modules.side.fillna("null") == side)
        sizes = rows.set_index(["form", "codec"]).size_bytes
        for form, modules in {"raw": part, "remapped": part.remap()}.items():
            binaries = [module.to_bytes() for module in modules]
            pieces = [b"".join(binaries)] if together else binaries
            for codec, pack in DIRECT.items():
                assert sizes[form, codec] == sum(len(pack(piece)) for piece in pieces)
        assert rows.share.tolist() == (sizes / part.modules.size_bytes.sum()).tolist()


def test_the_grid_of_several_columns_has_each_groups_own_grid(corpus):
    sizes = corpus.compression(codecs="zlib-1", by=["half", "side"]).sizes
    assert (sizes.index.names, len(sizes)) == (["half", "side", "form"], 6 * 3)
    alone = corpus.select(lambda m: (m.half == 0) & (m.side == "b")).compression(codecs="zlib-1")
    pd.testing.assert_frame_equal(sizes.xs(0).xs("b"), alone.sizes)
    grid = alone.table.pivot(index="form", columns="codec", values="size_bytes")
    pd.testing.assert_frame_equal(alone.sizes, grid)


def test_a_refused_module_shifts_no_other_into_its_group(corpus):
    one, two = corpus[0].to_bytes(), corpus[1].to_bytes()
    mixed = spvnb.load(
        {"a/odd": one + (1 << 16 | 60000).to_bytes(4, "little"), "b/x": one, "c/x": two}
    )
    with pytest.warns(spvnb.SpirvWarning, match="1 of 3"):
        sizes = mixed.compression(codecs=[], by="folder").sizes
    assert sizes.xs("raw", level="form")["none"].to_dict() == {"b": len(one), "c": len(two)}


def test_no_modules_make_no_groups(corpus):
    result = corpus.select([]).compression(codecs=CODECS, by="side")
    assert (len(result.table), result.sizes.shape) == (0, (0, 6))
    assert "0 modules" in result._repr_html_() and "0 modules" in repr(result)
    with pytest.raises(spvnb.SpirvError, match="nothing to plot"):
        result.plot()


def test_own_codecs_are_named_and_stay_on_the_callers_thread(corpus):
    threads = set()

    def halve(data):
        threads.add(threading.current_thread())
        return memoryview(data)[: len(data) // 2]

    sizes = corpus.compression(codecs=[halve, partial(gzip.compress, mtime=0), "none"]).sizes
    assert list(sizes.columns) == ["none", "halve", "gzip"]
    assert (2 * sizes["halve"]).tolist() == sizes["none"].tolist()
    assert threads == {threading.current_thread()}
    named = corpus.compression(codecs={"mine": halve, "quick": "zlib-1"}).sizes
    assert list(named.columns) == ["none", "mine", "quick"]
    assert list(corpus.compression(codecs=halve).sizes.columns) == ["none", "halve"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"codecs": ["xz-10"]}, "no codec 'xz-10'; there are .* xz-0 to 9"),
        ({"codecs": [3]}, "no codec 3"),
        ({"codecs": None}, "no codec None"),
        ({"codecs": [len]}, "the codec 'len' must give bytes, not int"),
        (
            {"codecs": [lambda data: data, lambda data: data[1:]]},
            "two codecs are called '<lambda>'",
        ),
        ({"codecs": {"none": bz2.compress}}, "two codecs are called 'none'"),
        ({"by": "sides"}, "no column 'sides'; did you mean 'side'"),
        ({"by": "size_bytes"}, "cannot group by 'size_bytes'"),
    ],
)
def test_mistakes_are_named(corpus, options, message):
    with pytest.raises(spvnb.SpirvError, match=message):
        corpus.compression(**options)


def test_an_exception_in_an_own_codec_says_which(corpus):
    with pytest.raises(zlib.error) as caught:
        corpus.compression(codecs={"backwards": zlib.decompress})
    assert "in the codec 'backwards'" in caught.value.__notes__[0]


def test_views_show_the_largest_groups_and_keep_text_as_text(examples):
    many = examples.sample(12).assign(tag=[f"<i>${number}$" for number in range(12)])
    result = many.compression(codecs={"quick": "zlib-1", "<b>": bytes}, by="tag")
    largest = many.modules.nlargest(8, "size_bytes")
    ax = result.plot()
    assert [bar.get_width() for bar in ax.patches[:8]] == largest.size_bytes.tolist()
    assert ax.get_yticklabels()[0].get_text() == largest.tag.iloc[0].replace("$", r"\$")
    first = result.plot(codec="quick").patches[0].get_width()
    assert first == len(zlib.compress(many[largest.index[0]].to_bytes(), 1))
    html = result._repr_html_()
    assert "the 8 largest of 12 groups" in html and html.count("&lt;i&gt;") == 8
    assert "<td>&lt;b&gt;</td>" in html
    with pytest.raises(spvnb.SpirvError, match="no codec 'xz' was measured, only none, quick"):
        result.plot(codec="xz")


def test_a_plot_can_show_one_codec(corpus):
    result = corpus.compression(codecs=["zlib-1", "zstd-1"])
    widths = [bar.get_width() for bar in result.plot(codec="zstd-1").patches]
    assert widths == result.sizes["zstd-1"].tolist()
