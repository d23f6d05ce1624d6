"""Recorded pipelines find their modules, and follow a corpus wherever it goes."""

import json
import pickle
import runpy
import struct
import sys
from pathlib import Path

import duckdb
import pandas as pd
import pytest
from click.testing import CliRunner
from helpers.likeness import assert_same, binaries, quietly
from helpers.packing import (
    ONE,
    THREE,
    TWO,
    foz,
    foz_entry,
    foz_module,
    foz_pipeline,
    foz_stage,
    pipeline_payload,
    write,
)
from hypothesis import given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

import spvnb
from spvnb.cli import main
from spvnb.io.loading.optimized import with_outcomes

ROOT = Path(__file__).parents[3]
GAME = ROOT / "corpora/game.foz"
A, B, C = (f"{key:016x}" for key in (0xA, 0xB, 0xC))
VERTEX, FRAGMENT = foz_stage(1, 0xB), foz_stage(16, 0xA)
MODULES = foz_module(0xA, ONE), foz_module(0xB, TWO)
PIPELINE = foz_pipeline(6, 1, VERTEX, FRAGMENT)
SMALL = foz(*MODULES, PIPELINE)


@pytest.fixture(scope="module")
def game():
    return spvnb.load(GAME, errors="raise")


def rows(table, *columns):
    plain = table[list(columns)].astype(object)
    return list(plain.where(plain.notna(), None).itertuples(index=False, name=None))


def assert_same_pipelines(ours, expected):
    assert_frame_equal(ours.pipelines, expected.pipelines)
    assert_frame_equal(ours.specializations, expected.specializations)


def test_the_columns_are_the_same_with_no_pipelines(game):
    columns = "archive pipeline kind stage module entry_point specialization".split()
    assert list(game.pipelines.columns[:7]) == list(game.specializations.columns[:7]) == columns
    plain = spvnb.load(ONE)
    for name in ("pipelines", "specializations"):
        ours, expected = getattr(plain, name), getattr(game, name)
        assert ours.empty
        assert ours.dtypes.astype(str).equals(expected.dtypes.astype(str))
    assert quietly(plain.check_pipelines).empty


def test_the_example_cache_is_what_its_script_writes(game, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["", "--output", str(tmp_path / "game.foz")])
    monkeypatch.setattr(sys, "path", list(sys.path))
    runpy.run_path(str(ROOT / "scripts/build_cache.py"), run_name="__main__")
    rebuilt = spvnb.load(tmp_path / "game.foz")
    assert binaries(rebuilt) == binaries(game)
    assert_same_pipelines(rebuilt, game)


def test_nothing_is_parsed_until_it_is_asked_for(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("spvnb.io.loading.pipeline_entries._Reader", None)
        corpus = spvnb.concat({"x": spvnb.load(SMALL).unique().remap()}).select([f"x/{A}"])
        assert "1 module" in repr(corpus) and "with recorded pipelines" in corpus._repr_html_()
        assert "pipelines" not in spvnb.load(ONE)._repr_html_()
        assert spvnb.scan(SMALL)[A].to_bytes() == ONE
    assert rows(corpus.pipelines, "archive", "module") == [("x/<bytes>", f"x/{A}")]


def test_a_stage_takes_its_own_archive_s_module_before_another_s(tmp_path):
    files = {"a.foz": foz(*MODULES), "b.foz": foz(MODULES[0], PIPELINE), "c.foz": foz(PIPELINE)}
    folder = write(tmp_path, files)
    apart = {name: quietly(spvnb.load, folder / name) for name in files}
    expected = [f"a.foz/{B}", f"b.foz/{A}", f"a.foz/{B}", f"a.foz/{A}"]
    for corpus in (spvnb.load(folder), spvnb.scan(folder), spvnb.concat(apart)):
        assert corpus.pipelines.module.tolist() == expected
    alone = rows(apart["b.foz"].pipelines, "module", "foz_hash", "is_complete")
    assert alone == [(None, B, False), (A, A, False)]


def test_a_module_that_fails_to_load_is_missing():
    corpus = quietly(spvnb.load, foz(MODULES[0], foz_module(0xB, TWO[:132]), PIPELINE))
    assert rows(corpus.pipelines, "module") == [(None,), (A,)]


def test_two_archives_of_one_name_keep_their_own_modules():
    other = foz(foz_module(0xA, THREE), MODULES[1], PIPELINE)
    joined = spvnb.concat([spvnb.load(SMALL), spvnb.load(other)])
    for corpus in (spvnb.load([SMALL, other]), spvnb.scan([SMALL, other]), joined):
        fragments = corpus.pipelines.query("stage == 'Fragment'")
        assert fragments.archive.tolist() == ["<bytes>", "<bytes>#2"]
        assert [corpus[name].to_bytes() for name in fragments.module] == [ONE, THREE]


def test_libraries_are_followed_across_files_and_round_circles():
    libraries = foz(
        *MODULES,
        foz_pipeline(6, 1, FRAGMENT, flags=0x800, libraries=[2]),
        foz_pipeline(6, 2, VERTEX, flags=0x800, libraries=[1]),
    )
    linked = foz(foz_pipeline(6, 3, libraries=[1]), foz_pipeline(6, 4, VERTEX, libraries=[9]))
    parts = {"a": libraries, "b": linked}
    joined = spvnb.concat([quietly(spvnb.load, {name: data}) for name, data in parts.items()])
    for corpus in (spvnb.load(parts), joined):
        assert rows(
            corpus.pipelines.query("archive == 'b'"), "module", "library", "is_complete"
        ) == [
            (f"a/{B}", f"{2:016x}", True),
            (f"a/{A}", f"{1:016x}", True),
            (f"a/{B}", None, False),
        ]
        assert f"the library {9:016x} was not found" in set(corpus.check_pipelines().message)


def test_a_large_archive_is_read_in_runs(tmp_path):
    payloads = [pipeline_payload(6, key, VERTEX, pad="x" * 40_000) for key in range(70)]
    entries = [foz_entry(6, key, each, deflate=False) for key, each in enumerate(payloads)]
    path = write(tmp_path, {"a.foz": foz(*entries, *MODULES, foz_pipeline(6, 0, FRAGMENT))})
    for corpus in (spvnb.load(path), spvnb.scan(path)):
        expected = [("a.foz", f"{key:016x}", "Vertex") for key in range(70)]
        assert rows(corpus.pipelines, "archive", "pipeline", "stage") == expected


@settings(max_examples=5)
@given(st.randoms())
def test_selections_have_their_rows_and_grow_together_again(game, chance):
    mask = pd.Series([chance.random() < 0.5 for _ in game], game.modules.index)
    first, second = game.select(mask), game.select(~mask)
    keys = game.pipelines.columns[:-1]
    expected = game.pipelines[mask[game.pipelines.module].to_numpy()]
    assert rows(first.pipelines, *keys) == rows(expected, *keys)
    whole = game.pipelines.pipeline.value_counts().eq(expected.pipeline.value_counts())
    assert first.pipelines.is_complete.tolist() == whole[expected.pipeline].tolist()
    assert_same_pipelines(spvnb.concat([second, first]), game)


def test_a_module_that_was_left_out_is_not_mistaken_for_another_of_its_name():
    corpus = spvnb.concat([spvnb.load(SMALL).select([A]), spvnb.load({B: THREE})])
    assert rows(corpus.pipelines, "module", "is_complete") == [(A, False)]


def test_unique_leads_stages_to_the_twin(game):
    unique = game.unique()
    assert len(unique) < len(game)
    digests = [each.modules.sha256[each.pipelines.module].tolist() for each in (unique, game)]
    assert digests[0] == digests[1]


def test_a_pipeline_whose_modules_were_never_found_is_not_dropped():
    corpus = quietly(spvnb.load, foz(*MODULES, PIPELINE, foz_pipeline(6, 2, foz_stage(1, 0xC))))
    for each in (corpus.unique(), corpus.as_used()):
        assert rows(each.pipelines, "module") == [(B,), (A,), (None,)]
        assert "not_checked" in each.check_pipelines().kind.tolist()
    assert binaries(corpus.select(corpus.pipelines.module)) == binaries(corpus)


def test_transforms_keep_them(game):
    for corpus in (game.remap(), game.assign(own=1), pickle.loads(pickle.dumps(spvnb.load(GAME)))):
        assert_frame_equal(corpus.pipelines, game.pipelines)
    both = spvnb.concat({"new": game.remap(), "old": game}).pipelines
    assert len(both) == 2 * len(game.pipelines)
    assert all(archive[:4] == module[:4] for archive, module in rows(both, "archive", "module"))


def test_a_module_that_a_transform_loses_is_left_out(tmp_path):
    outcomes = [ONE, spvnb.SpirvError("refused", source=B)]
    corpus = spvnb.Corpus(with_outcomes(spvnb.load(SMALL)._contents, outcomes))
    corpus.save(tmp_path)
    for each in (corpus, corpus.as_used(), quietly(spvnb.load, tmp_path)):
        assert rows(each.pipelines, "module", "is_complete") == [(A, False)]


def test_a_long_chain_of_steps_needs_no_deep_stack():
    corpus = spvnb.load(SMALL)
    for _ in range(120):
        corpus = corpus.select([A, B])
    assert corpus.pipelines.module.tolist() == [B, A]


def test_scans_and_stores_keep_them(game, tmp_path):
    scan = spvnb.scan(GAME, partition_bytes=30_000)
    game.save(tmp_path / "loaded")
    scan.save(tmp_path / "scanned")
    manifests = [(tmp_path / name / "spvnb-store.json") for name in ("loaded", "scanned")]
    assert len({json.loads(path.read_bytes())["pipelines"]["sha256"] for path in manifests}) == 1
    for corpus in (scan, spvnb.load(tmp_path / "scanned"), spvnb.scan(tmp_path / "loaded")):
        assert_same_pipelines(corpus, game)
    names = game.modules.index[::2]
    part = scan.load(names)
    del scan, corpus
    assert_same_pipelines(part, game.select(names))
    part.save(tmp_path / "part")
    assert_same_pipelines(spvnb.load(tmp_path / "part"), part)
    listed = spvnb.load([tmp_path / "loaded", GAME])
    assert_same_pipelines(
        listed.select(listed.modules.folder == "loaded"), spvnb.concat({"loaded": game})
    )


def test_other_programs_get_them(game, tmp_path):
    game.export(tmp_path, tables=["pipelines", "specializations"])
    for name in ("pipelines", "specializations"):
        read = pd.read_parquet(tmp_path / f"{name}.parquet")
        assert rows(read, *read.columns) == rows(getattr(game, name), *read.columns)
    game.save(tmp_path / "saved")
    query = f"select sum(len(stages)) from '{tmp_path}/saved/spvnb-pipelines-*.parquet'"
    assert duckdb.sql(query).fetchall() == [(len(game.pipelines),)]
    arguments = ["table", "pipelines", "-", "-f", "csv", "-c", "stage,module"]
    printed = CliRunner().invoke(main, arguments, input=SMALL).output
    assert printed.split() == ["stage,module", f"Vertex,<stdin>/{B}", f"Fragment,<stdin>/{A}"]


def with_info(**info):
    stage = foz_stage(32, 0xA, {0: bytes(4)})
    return foz_pipeline(7, 2, stage | {"specializationInfo": stage["specializationInfo"] | info})


DAMAGE = {
    "CRC is wrong": foz_entry(7, 2, pipeline_payload(7, 2, VERTEX), crc=1),
    "Expecting value": foz_entry(7, 2, b""),
    "Unterminated string": foz_entry(7, 2, pipeline_payload(7, 2, VERTEX)[:20]),
    "'computePipelines' is missing": foz_entry(7, 2, pipeline_payload(6, 2, VERTEX)),
    "'module' is missing": foz_pipeline(7, 2, {"stage": 32, "name": "main"}),
    "7 is not a name": foz_pipeline(7, 2, VERTEX | {"name": 7}),
    "-1 is not a count": foz_pipeline(7, 2, VERTEX | {"stage": -1}),
    "base64": with_info(data="!"),
    "constant 0 cannot be the 4 bytes at 0 of 1": with_info(data="AA=="),
    "JSON is damaged": foz_entry(7, 2, b"[" * 100_000),
}


@pytest.mark.filterwarnings("ignore::spvnb.SpirvWarning")
@pytest.mark.parametrize("message", DAMAGE)
def test_a_damaged_pipeline_is_an_error_and_loses_nothing_else(message):
    data = foz(MODULES[0], DAMAGE[message], MODULES[1], PIPELINE)
    corpus = spvnb.load(data)
    assert binaries(corpus) == [(A, ONE), (B, TWO)]
    ((name, text),) = rows(corpus.errors, "module", "message")
    assert name == "<bytes>" and text.startswith(f"compute pipeline {2:016x}: ") and message in text
    with pytest.warns(spvnb.SpirvWarning, match="1 pipeline could not be read"):
        assert corpus.pipelines.module.tolist() == [B, A]
    with pytest.raises(spvnb.SpirvError, match=message):
        spvnb.load(data, errors="raise")


def test_damage_is_told_of_at_once_where_a_crc_shows_it_and_stays_on_record(tmp_path):
    data = SMALL + DAMAGE["CRC is wrong"]
    with pytest.warns(spvnb.SpirvWarning, match="1 pipeline could not be read"):
        corpus = spvnb.load(data)
    corpus.save(tmp_path)
    with pytest.warns(spvnb.SpirvWarning, match="1 pipeline could not be read"):
        assert_same(spvnb.load(tmp_path), corpus)
    assert_same(quietly(lambda: (scan := spvnb.scan(data), len(scan))[0]), corpus)
    with pytest.raises(spvnb.SpirvError, match="CRC"):
        len(spvnb.scan(data, errors="raise"))


JUNK = [None, True, -1, 2**70, 0.5, "", "\ud800", "-1", [], [[]], {}, {"a": None}]


@settings(max_examples=60)
@given(st.randoms())
def test_any_field_may_be_nonsense(tmp_path, chance):
    stage = foz_stage(16, 0xA, {1: struct.pack("<f", 1)})
    document = node = json.loads(pipeline_payload(6, 2, VERTEX, stage, libraries=[1]))
    node = node["graphicsPipelines"][f"{2:016x}"]
    key = chance.choice(["stages", "stages", "stages", "pNext", "flags"])
    while isinstance(inner := node[key], dict | list) and chance.random() < 0.85:
        node, key = inner, chance.choice([*inner] if isinstance(inner, dict) else range(len(inner)))
    node[key] = chance.choice(JUNK)
    corpus = spvnb.load(SMALL + foz_entry(6, 2, json.dumps(document).encode()))
    assert len(corpus) == 2
    assert len(corpus.errors) + quietly(lambda: corpus.pipelines).pipeline.nunique() == 2
    str(corpus.errors).encode()
