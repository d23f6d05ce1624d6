"""A saved corpus comes back whole, from wherever it lies, or says what is wrong."""

import functools
import hashlib
import http.server
import json
import shutil
import threading
from pathlib import Path

import duckdb
import fsspec
import numpy as np
import pandas as pd
import pytest
import zstandard
from helpers.likeness import assert_same, binaries, files_in, odd_corpus, quietly, user_columns
from helpers.packing import ONE, TWO, tarred, write
from helpers.parquet import read_parquet
from hypothesis import given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

import spvnb
from spvnb.support.pandas_compat import STR

VERSION_1 = Path(__file__).with_name("version-1")
VERSION_2 = Path(__file__).with_name("version-2")
MANIFEST = "spvnb-store.json"


@pytest.fixture(scope="module")
def corpus():
    return odd_corpus()


@pytest.fixture
def saved(corpus, tmp_path):
    corpus.save(tmp_path / "saved")
    return tmp_path / "saved"


def test_bytes_columns_and_errors_come_back(corpus, saved):
    with pytest.warns(spvnb.SpirvWarning, match="2 of 6 modules could not be loaded"):
        assert_same(spvnb.load(saved), corpus)
    with pytest.raises(spvnb.SpirvError, match=r"a/cut\.spv: word 32"):
        spvnb.load(saved, errors="raise")


def test_a_version_1_store_opens():
    """The fixture is never written again: it stands for the stores that users have."""
    opened = quietly(spvnb.load, VERSION_1)
    digests = {name: hashlib.sha256(data).hexdigest()[:16] for name, data in binaries(opened)}
    assert digests == {
        "a/padded.spv": "fc00a6e2befca126",
        "b/plain.spv": "21a980553d32aaba",
        "b/swapped.spv": "355c4e5dbb210b22",
        "größe <1>.spv": "02b87e7344fb558e",
    }
    expected = pd.DataFrame(user_columns())
    for name in ("grade", "team"):  # The fixture was saved under pandas 3, where these hold text.
        categories = expected[name].cat.categories.astype(STR)
        expected[name] = expected[name].cat.rename_categories(categories)
    assert_frame_equal(opened.modules[expected.columns].reset_index(drop=True), expected)
    assert opened.errors.module.tolist() == ["a/cut.spv", "empty.spv"]
    assert opened.errors.offset.tolist() == [32, pd.NA]


def test_a_version_1_store_can_grow_and_be_saved_over(tmp_path):
    folder = shutil.copytree(VERSION_1, tmp_path / "store")
    old = quietly(spvnb.load, folder)
    assert old.pipelines.empty
    cache = spvnb.load(Path(__file__).parents[2] / "inputs/fossilize/pipelines.foz")
    spvnb.concat([quietly(spvnb.load, folder), cache]).save(folder)
    grown = quietly(spvnb.load, folder)
    assert json.loads((folder / MANIFEST).read_bytes())["version"] == 2
    assert binaries(grown) == sorted(binaries(old) + binaries(cache))
    assert_frame_equal(grown.pipelines, cache.pipelines)


def test_a_version_2_store_opens():
    """This fixture is never written again either."""
    opened = quietly(spvnb.load, VERSION_2)
    table = quietly(lambda: opened.pipelines).astype(object)
    table = table.where(table.notna(), None)
    columns = ["archive", "kind", "stage", "module", "specialization", "library", "is_complete"]
    comp, frag = f"a.foz/{1:016x}", f"a.foz/{3:016x}"
    assert table[columns].to_numpy().tolist() == [
        ["a.foz", "compute", "GLCompute", comp, "0=128, 2=0.25, 9=0x07", None, True],
        ["a.foz", "graphics", "Fragment", frag, None, None, True],
        ["b.foz", "graphics", "Fragment", frag, None, f"{2:016x}", False],
        ["b.foz", "ray_tracing", "MissKHR", None, None, None, False],
    ]
    assert table.is_library.tolist() == [False, True, False, False]
    assert quietly(opened.as_used).entry_points.workgroup_x.dropna().tolist() == [128]
    assert quietly(opened.check_pipelines).message.tolist() == [
        f"the Vertex module {2:016x} is not in this corpus",
        f"the library {8:016x} was not found; the MissKHR module {9:016x} was not found",
    ]
    assert opened.errors.message.tolist() == [
        f"compute pipeline {5:016x}: the entry is damaged: its CRC is wrong"
    ]
    assert opened.modules.own.tolist() == [1, 2]


def test_an_empty_corpus_keeps_its_columns(corpus, tmp_path):
    corpus.select([]).save(tmp_path)
    assert_same(quietly(spvnb.load, tmp_path), corpus.select([]))


def test_many_parts(examples, tmp_path, monkeypatch):
    monkeypatch.setattr("spvnb.io.store.writing.BATCH_BYTES", 200_000)
    labelled = examples.assign(place=range(len(examples)), kind=examples.modules.stages)
    labelled.save(tmp_path)
    assert len(list(tmp_path.glob("spvnb-binaries-*"))) > 3
    assert_same(spvnb.load(tmp_path), labelled)


def test_it_is_smaller_than_a_compressed_tar(examples, tmp_path):
    examples.save(tmp_path)
    archive = zstandard.compress(tarred(binaries(examples)), 3)
    assert sum(map(len, files_in(tmp_path).values())) <= len(archive)


def test_other_programs_can_read_it(corpus, saved):
    query = f"""select module, bytes, grade, sha256 = sha256(bytes)
        from '{saved}/spvnb-binaries-*' join '{saved}/spvnb-modules-*' using (module) order by 1"""
    rows = duckdb.sql(query.replace("-*", "-*.parquet")).fetchall()
    assert [row[:2] for row in rows] == binaries(corpus)
    assert [row[2:] for row in rows] == [(grade, True) for grade in ("low", None, "high", "low")]


@settings(max_examples=10)
@given(st.lists(st.none() | st.text(), min_size=2, max_size=2), st.integers(0, 2**64 - 1))
def test_any_text_and_integer_comes_back(tmp_path, texts, number):
    labelled = spvnb.load({"a": ONE, "b": TWO}).assign(text=texts, number=number)
    labelled.save(tmp_path)
    assert_same(spvnb.load(tmp_path), labelled)


@pytest.mark.parametrize(
    "values",
    [[1, "a"], [object(), 1], [Path(), Path()], [(1, 2), (3,)], [2**70, 1], [{"a": 1}, {"b": 2}]],
)
def test_a_column_that_would_change_is_refused_before_writing(values, tmp_path):
    column = np.fromiter(values, object)
    with pytest.raises(spvnb.SpirvError, match="cannot store the column 'odd' of dtype object"):
        spvnb.load({"a": ONE, "b": TWO}).assign(odd=column).save(tmp_path / "new")
    assert not (tmp_path / "new").exists()


def test_a_column_survives_becoming_the_name_of_a_built_in_one(saved, monkeypatch):
    monkeypatch.setattr("spvnb.io.store.reading.MODULE_COLUMNS", ["small"])
    assert quietly(spvnb.load, saved).modules.small_saved.tolist() == [-128, 0, 1, 127]


def test_in_a_list_it_is_named_like_a_folder(corpus, saved, tmp_path):
    loose = write(tmp_path / "other/saved", {"x.spv": ONE})
    both = quietly(spvnb.load, [saved, loose])
    expected = {f"{tmp_path.name}/saved": corpus, "other/saved": spvnb.load(loose)}
    assert binaries(both) == binaries(spvnb.concat(expected))
    assert both.errors.module[0] == f"{tmp_path.name}/saved/a/cut.spv"
    assert both.modules.registers[f"{tmp_path.name}/saved/a/padded.spv"] == 2**53 + 1
    assert "saved/b/plain.spv#2" in quietly(spvnb.load, [saved, saved])


def test_by_url(corpus, saved, tmp_path):
    memory = fsspec.filesystem("memory")
    memory.put(str(saved), f"/{tmp_path.name}", recursive=True)
    archive = shutil.make_archive(tmp_path / "packed", "zip", saved)
    for url in (saved.as_uri(), f"memory://{tmp_path.name}/", f"zip://::{Path(archive).as_uri()}"):
        assert_same(quietly(spvnb.load, url), corpus)
    memory.rm(f"/{tmp_path.name}", recursive=True)


def test_from_a_web_server_that_lists_nothing(corpus, saved):
    class Files(http.server.SimpleHTTPRequestHandler):
        def list_directory(self, _):
            self.send_error(403)

    handler = functools.partial(Files, directory=saved.parent)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            for ending in ("saved", "saved/"):
                url = f"http://127.0.0.1:{server.server_port}/{ending}"
                assert_same(quietly(spvnb.load, url), corpus)
        finally:
            server.shutdown()


@pytest.mark.parametrize("kind", ["binaries", "modules", "errors", "categories", "store"])
@pytest.mark.parametrize("harm", ["flip", "cut", "remove"])
def test_damage_names_the_file(saved, kind, harm):
    path = next(saved.glob(f"spvnb-{kind}*"))
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 1
    path.write_bytes(data if harm == "flip" else data[:100])
    if harm == "remove":
        path.unlink()
    with pytest.raises(spvnb.SpirvError, match=f"the saved corpus is damaged: .*{path.name}"):
        spvnb.load(saved)


def test_damage_to_the_pipelines_is_found_on_opening(tmp_path):
    path = next(shutil.copytree(VERSION_2, tmp_path / "store").glob("spvnb-pipelines-*"))
    path.write_bytes(path.read_bytes()[:-1])
    with pytest.raises(spvnb.SpirvError, match=f"the saved corpus is damaged: .*{path.name}"):
        spvnb.load(path.parent)


def test_saving_again_mends_damage(corpus, saved):
    whole = files_in(saved)
    for name in whole:
        (saved / name).write_bytes(b"\0")
    corpus.save(saved)
    assert files_in(saved) == whole


def test_a_newer_store_is_neither_read_nor_replaced(corpus, saved):
    (saved / MANIFEST).write_text(json.dumps({"format": "spvnb-store", "version": 99}))
    with pytest.raises(spvnb.SpirvError, match=r"format version 99.*upgrade spvnb"):
        spvnb.load(saved)
    with pytest.raises(spvnb.SpirvError, match="newer release"):
        corpus.save(saved)


def test_export_gives_duckdb_the_tables(examples, tmp_path):
    labelled = spvnb.concat({"x": examples, "y": odd_corpus().select("b/plain.spv")})
    labelled.export(tmp_path)
    for table in ("instructions", "operands"):
        expected = getattr(labelled, table)
        assert_frame_equal(
            pd.read_parquet(tmp_path / f"{table}.parquet"), expected, check_categorical=False
        )
    instructions, operands, modules = (
        f"'{tmp_path}/{table}.parquet'" for table in ("instructions", "operands", "modules")
    )
    counted = duckdb.sql(f"""select generator, opcode, count(*)
        from {instructions} join {modules} using (module) group by all""").fetchall()
    expected = labelled.stats.opcodes(by="generator")[["generator", "opcode", "count"]]
    assert set(counted) == set(expected.itertuples(index=False, name=None))
    joined = f"select count(*) from {operands} join {instructions} using (module, position)"
    assert duckdb.sql(joined).fetchall() == [(len(labelled.operands),)]


def test_export_keeps_errors_and_other_files(corpus, tmp_path):
    write(tmp_path, {"notes.txt": b"mine"})
    corpus.select([]).export(tmp_path)
    assert pd.read_parquet(tmp_path / "operands.parquet").empty
    corpus.export(tmp_path)
    assert_frame_equal(read_parquet(tmp_path / "errors.parquet"), corpus.errors)
    assert len(files_in(tmp_path)) == 5
    with pytest.raises(spvnb.SpirvError, match=r"notes\.txt: cannot export"):
        corpus.export(tmp_path / "notes.txt")
