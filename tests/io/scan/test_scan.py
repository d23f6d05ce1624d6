"""A scan gives what `load` gives, row for row, however its modules are packed and cut."""

import gc
import gzip
import random
import sys
import tracemalloc
import warnings

import pandas as pd
import pytest
from helpers import packing
from helpers.likeness import ODD_MODULES, assert_same, binaries, files_in, odd_corpus, quietly
from helpers.packing import ONE, THREE, TWO, tarred, write, zipped
from hypothesis import given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal, assert_series_equal

import spvnb
from spvnb.api.results.statistics import STATISTICS

pytestmark = pytest.mark.filterwarnings("ignore::spvnb.SpirvWarning")

ASSEMBLY = b"OpCapability Shader\nOpMemoryModel Logical GLSL450\n"


@pytest.fixture(scope="module")
def sources(examples, tmp_path_factory):
    """Sources whose modules are not read in the order of their names."""
    root, chance = tmp_path_factory.mktemp("sources"), random.Random(7)
    modules = chance.sample(binaries(examples), 24)
    cache = packing.foz(
        packing.foz_application(applicationName="Game"),
        *(packing.foz_module(chance.getrandbits(64), data) for _, data in modules),
        packing.foz_module(5, ONE, crc=1),
    )
    repeats = [("x", TWO), ("x", ONE[:130]), ("x#2", THREE), ("x", ONE)]
    files = {
        **ODD_MODULES,
        "cache.foz": cache[:-1],
        "many.tar.gz": gzip.compress(tarred([*modules, *repeats])),
        "many.tar.gz-after.spv": TWO,
        "inner.zip": zipped([("one.spv", ONE), ("bad.spvasm", b"OpNonsense")]),
        "one.spv.gz": gzip.compress(ONE),
        "text.spvasm": ASSEMBLY,
        "README": b"no module",
    }
    folder = write(root / "mixed", files)
    quietly(odd_corpus).save(root / "saved")
    return {
        "folder": folder,
        "foz": write(root, {"whole.foz": cache}) / "whole.foz",
        "archive": folder / "many.tar.gz",
        "saved": root / "saved",
        "list": [root / "saved", folder / "b", {"saved/b/plain.spv": TWO}, folder / "cache.foz"],
        "url": f"{folder.as_uri()}/b",
        "mapping": ODD_MODULES,
        "nothing": {},
        "only errors": {"bad.spv": b"1234"},
    }


@pytest.fixture(scope="module")
def pair(sources):
    return spvnb.scan(sources["folder"], partition_bytes=20_000), quietly(
        spvnb.load, sources["folder"]
    )


@pytest.mark.parametrize(
    "kind",
    ["folder", "foz", "archive", "saved", "list", "url", "mapping", "nothing", "only errors"],
)
def test_modules_errors_and_warning_are_those_of_load(sources, kind):
    scan = spvnb.scan(sources[kind], partition_bytes=30_000 if kind != "saved" else 1)
    with warnings.catch_warnings(record=True, action="always") as caught:
        corpus = spvnb.load(sources[kind])
        expected = [str(warning.message) for warning in caught]
        assert len(scan) == len(corpus)
        assert_frame_equal(scan.stats.opcodes(by="module"), corpus.stats.opcodes(by="module"))
    assert [str(warning.message) for warning in caught] == expected * 2
    assert {warning.filename for warning in caught} <= {__file__}
    assert_same(scan, corpus)


@pytest.mark.parametrize("statistic", STATISTICS)
def test_statistics(pair, statistic):
    assert_frame_equal(*(getattr(side.stats, statistic)() for side in pair), check_exact=True)


def test_grouping_by_a_column_that_only_some_files_have(pair):
    assert_frame_equal(*(side.stats.opcodes(by=["application", "stages"]) for side in pair))
    with pytest.raises(spvnb.SpirvError, match="did you mean 'application'"):
        pair[0].stats.opcodes(by="aplication")


@pytest.mark.parametrize("column", ["grade", "team", "key", "bin", "registers", "day"])
def test_grouping_by_a_saved_column(sources, column):
    sides = spvnb.scan(sources["saved"], partition_bytes=1), spvnb.load(sources["saved"])
    assert_frame_equal(*(side.stats.versions(by=column) for side in sides))


def test_markov_and_plot(pair):
    assert_frame_equal(*(side.markov(order=2).counts for side in pair))
    widths = [[bar.get_width() for bar in side.plot.opcodes().patches] for side in pair]
    assert widths[0] == widths[1] != []


@pytest.mark.parametrize(
    ("method", "arguments"),
    [
        ("search", ["OpFAdd(OpFMul(x, _), _)"]),
        ("search", ["OpLoad OpKill OpKill"]),
        ("features", []),
        ("similar", ["b/plain.spv"]),
        ("outliers", []),
    ],
)
def test_queries(pair, method, arguments):
    assert_frame_equal(*(getattr(side, method)(*arguments) for side in pair))


@pytest.mark.parametrize("table", ["instructions", "operands"])
def test_lazy_tables(pair, table):
    lazy, expected = (getattr(side, table) for side in pair)
    assert lazy.npartitions > 3
    computed = lazy.compute()
    if table == "operands":  # these categories are in no particular order
        computed["text"] = computed.text.cat.reorder_categories(expected.text.cat.categories)
    assert_frame_equal(computed, expected)
    assert_series_equal(
        *(side.groupby("opcode", observed=True).size() for side in (computed, expected))
    )
    assert lazy.groupby("module", observed=True).size().compute().to_dict() == dict(
        expected.value_counts("module")
    )
    assert lazy.loc[5000:5003].compute().position.tolist() == expected.position[5000:5004].tolist()


def test_lazy_tables_without_rows():
    for source in ({}, {"header.spv": ONE[:20]}):
        assert_frame_equal(spvnb.scan(source).operands.compute(), spvnb.load(source).operands)


@settings(max_examples=15)
@given(
    st.lists(st.tuples(st.sampled_from(["a", "a#2", "a/b", "b"]), st.sampled_from([0, 1, 2]))),
    st.integers(1, 5000),
)
def test_repeated_names_in_any_order(members, partition_bytes):
    archive = tarred([(name, [ONE, TWO, TWO[:50]][which]) for name, which in members])
    assert_same(spvnb.scan(archive, partition_bytes=partition_bytes), spvnb.load(archive))


def test_map(pair):
    scan, corpus = pair
    assert_series_equal(scan.map(lambda module: module.bound), corpus.modules.bound.rename(None))
    assert scan.map(lambda module: module.words[:2])["b/plain.spv"][0] == 0x07230203
    with pytest.raises(ZeroDivisionError, match=r"on the module 'b/plain\.spv'"):
        scan.map(lambda module: 1 / (module.name != "b/plain.spv"))


def test_map_partitions(pair):
    scan, corpus = pair
    assert_frame_equal(scan.map_partitions(lambda part: part.modules), corpus.modules)
    assert_frame_equal(scan.map_partitions(lambda part: part.instructions), corpus.instructions)
    with pytest.raises(spvnb.SpirvError, match="not a DataFrame"):
        scan.map_partitions(len)


def test_loading_a_few(pair):
    scan, corpus = pair
    mask = scan.modules.stages == "Vertex"
    assert_same(scan.load(mask), corpus.select(mask))
    for alike in (mask.to_numpy(), mask.reset_index(drop=True), lambda _: mask):
        assert scan.load(alike).modules.index.tolist() == mask.index[mask].tolist() != []
    with pytest.raises(spvnb.SpirvError, match="the mask has 1 flags"):
        scan.load([True])
    assert_same(scan.load([]), corpus.select([]))
    assert scan["many.tar.gz/x#3"].to_bytes() == ONE
    assert "b/plain.spv" in scan
    with pytest.raises(KeyError, match=r"did you mean 'b/plain\.spv'"):
        scan["b/plan.spv"]
    with pytest.raises(KeyError, match="failed to load"):
        scan["a/cut.spv"]


def test_save_and_export(pair, sources, tmp_path):
    scan, corpus = pair
    scan.save(tmp_path / "cut")
    assert_same(spvnb.load(tmp_path / "cut"), corpus)
    spvnb.scan(sources["folder"]).save(tmp_path / "scanned")
    corpus.save(tmp_path / "loaded")
    assert files_in(tmp_path / "scanned") == files_in(tmp_path / "loaded")
    scan.export(tmp_path / "tables")
    operands = pd.read_parquet(tmp_path / "tables/operands.parquet")
    assert_frame_equal(operands, corpus.operands, check_categorical=False)


def test_saving_over_the_store_being_scanned(tmp_path):
    corpus = odd_corpus()
    corpus.save(tmp_path)
    scan = spvnb.scan(tmp_path, partition_bytes=1)
    scan.save(tmp_path)
    assert_same(spvnb.load(tmp_path), corpus)
    assert_same(scan, corpus)
    earlier, other = scan.instructions, spvnb.load({"other": TWO})
    other.save(tmp_path)
    assert_same(scan, other)
    with pytest.raises(spvnb.SpirvError, match="another corpus was saved here"):
        earlier.compute()


def test_a_file_that_changes_is_named(tmp_path):
    scan = spvnb.scan(write(tmp_path, {"a.spv": ONE, "b.spv": TWO}))
    assert len(scan) == 2
    (tmp_path / "b.spv").unlink()
    with pytest.raises(spvnb.SpirvError, match=r"b\.spv: the file has changed"):
        scan.stats.opcodes()


def test_options(sources):
    with pytest.raises(spvnb.SpirvError, match=r"a/cut\.spv: word 32"):
        spvnb.scan(sources["folder"], errors="raise").stats.opcodes()
    hidden = {"game.bin": b"junk" + ONE + b"\xff" * 8 + TWO}
    assert_same(spvnb.scan(hidden, carve=True), spvnb.load(hidden, carve=True))
    with pytest.raises(spvnb.SpirvError, match="partition_bytes"):
        spvnb.scan({}, partition_bytes="8MB")
    with pytest.raises(spvnb.SpirvError, match="in memory already"):
        spvnb.scan(spvnb.load({"a": ONE}))


def test_scratch_files_go_with_the_scan_but_outlast_it_for_a_lazy_table(sources, tmp_path):
    scan = spvnb.scan(sources["archive"], scratch=tmp_path)
    rows = scan.modules.num_instructions.sum()
    assert len(list(tmp_path.glob("*/*"))) == 1
    del scan
    gc.collect()
    assert not list(tmp_path.iterdir())
    lazy = spvnb.scan(sources["archive"], scratch=tmp_path).instructions
    gc.collect()
    assert len(lazy.compute()) == rows


def test_one_archive_is_never_held_whole(tmp_path, monkeypatch):
    monkeypatch.setattr("spvnb.io.loading.loader.BATCH_BYTES", 100_000)
    packed = packing.varints(packing.words_of(THREE))
    keys = random.Random(1).sample(range(1 << 60), 30_000_000 // len(THREE))
    entries = (packing.foz_entry(4, k, packing.module_payload(k, THREE, packed)) for k in keys)
    path = write(tmp_path, {"big.foz": packing.foz(*entries)}) / "big.foz"
    spvnb.scan(packing.foz(packing.foz_module(1, ONE))).stats.opcodes()  # imports and compiles
    tracemalloc.start()
    try:
        versions = spvnb.scan(path, partition_bytes=300_000).stats.versions()
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert versions["count"].tolist() == [len(keys)]
    assert peak < 20_000_000


def test_showing_a_scan_reads_nothing(tmp_path):
    folder = write(tmp_path / "<b>", {"a.spv": ONE, "<i>.spv": b""})
    scan = spvnb.scan(folder)
    assert "Nothing has been read" in scan._repr_html_()
    assert repr(scan) == f"<spvnb scan of {folder}: 2 files, not read yet>"
    assert len(scan) == 1
    assert repr(scan).endswith("KiB, 1 partition, 1 error>")
    assert "&lt;i&gt;.spv" in scan._repr_html_()
    assert "&lt;b&gt;" in scan._repr_html_()


def test_without_dask(monkeypatch):
    monkeypatch.setitem(sys.modules, "dask", None)
    with pytest.raises(spvnb.SpirvError, match=r'needs Dask.*pip install "dask\['):
        spvnb.scan({"a": ONE})
