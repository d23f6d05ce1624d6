"""Tokens saved as NumPy and as Parquet: opened by spvnb, by plain libraries, and when damaged."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest

import spvnb
from spvnb import SpirvError

FIRST_VERSION = Path(__file__).with_name("tokens-1")
"""Written by the first release that had tokens. Never write these files again."""
both_formats = pytest.mark.parametrize("name", ["tokens.npz", "tokens.parquet"])


@pytest.fixture(scope="module")
def corpus(examples):
    named = {name: module.to_bytes() for name, module in zip("aé漢", examples, strict=False)}
    return spvnb.load(named).assign(
        grade=pd.Categorical(["low", None, "low"], ["low", "high"], ordered=True),
        count=pd.array([1, None, 3], "Int32"),
        note=["x", "=y", None],
        built=pd.to_datetime(["2020-01-02"] * 3, utc=True),
    )


@both_formats
@pytest.mark.parametrize("size", [0, 3])
def test_everything_comes_back(corpus, tmp_path, name, size):
    for modules in (corpus.sample(size), spvnb.examples().sample(size)):
        tokens = modules.tokens(relative=True)
        tokens.save(tmp_path / name)
        back = spvnb.read_tokens(tmp_path / name)
        assert (back.relative, back.names, back.flat.dtype) == (True, tokens.names, np.uint16)
        assert np.array_equal(back.flat, tokens.flat)
        assert np.array_equal(back.offsets, tokens.offsets)
        pd.testing.assert_frame_equal(back.modules, tokens.modules, check_column_type=False)
        assert [back.module(m.name).to_bytes() for m in modules] == [m.to_bytes() for m in modules]


def test_numpy_and_arrow_read_the_files_alone(corpus, tmp_path):
    tokens = corpus.tokens()
    tokens.save(tmp_path / "t.npz")
    with np.load(tmp_path / "t.npz", allow_pickle=False) as file:
        arrays = dict(file)
    assert arrays["names"].tolist() == tokens.names
    assert tuple(arrays["vocabulary"]) == tokens.vocabulary
    assert np.array_equal(arrays["tokens"][slice(*arrays["offsets"][1:3])], tokens["é"])
    tokens.save(tmp_path / "t.parquet")
    file = pq.ParquetFile(tmp_path / "t.parquet")
    assert tuple(file.metadata.metadata[b"spvnb.vocabulary"].decode().split()) == tokens.vocabulary
    row = file.read(use_threads=False).to_pylist()[1]
    assert (row["module"], row["tokens"], row["note"]) == ("é", tokens["é"].tolist(), "=y")


@both_formats
def test_files_of_the_first_version_still_open(name):
    tokens = spvnb.read_tokens(FIRST_VERSION / name)
    assert (tokens.version, tokens.relative) == (1, name.endswith("parquet"))
    assert tokens.modules.grade.cat.categories.tolist() == ["low", "high"]
    digests = [tokens.module(each).modules.sha256.iloc[0] for each in tokens.names]
    assert digests == tokens.modules.digest.tolist() and len(digests) == 3


@both_formats
def test_a_damaged_file_is_refused_by_name(corpus, tmp_path, name):
    path, tokens = tmp_path / name, corpus.tokens()
    tokens.save(path)
    whole = path.read_bytes()
    flipped = bytearray(whole)
    flipped[400] ^= 1
    for data in (b"", b"PK", b"words", whole[:-30], flipped):
        path.write_bytes(data)
        with pytest.raises(SpirvError, match=f"{name}: (damaged|cannot read)"):
            spvnb.read_tokens(path)
    with pytest.raises(SpirvError, match="missing: cannot read: No such file"):
        spvnb.read_tokens(tmp_path / "missing")


def test_arrays_that_do_not_fit_together_are_refused(corpus, tmp_path):
    path = tmp_path / "t.npz"
    corpus.tokens().save(path)
    with np.load(path) as file:
        arrays = dict(file)
    for change, message in [
        ({"tokens": arrays["tokens"][:-1]}, "offsets do not fit"),
        ({"offsets": arrays["offsets"][1:]}, "offsets do not fit"),
        ({"tokens": arrays["tokens"] + 9000}, "t.npz: token 0 is 9001"),
        ({"tokens": np.array([{}])}, "not written by Tokens.save"),
    ]:
        np.savez(path, **arrays | change)
        with pytest.raises(SpirvError, match=message):
            spvnb.read_tokens(path)


def test_a_later_vocabulary_and_a_foreign_table_are_refused(corpus, tmp_path):
    path = tmp_path / "t.parquet"
    corpus.tokens().save(path)
    table = pq.ParquetFile(path).read(use_threads=False)
    for metadata, message in [
        ({"spvnb.tokens": json.dumps({"version": 2})}, "vocabulary 2, and this spvnb knows only 1"),
        (None, "does not say which vocabulary"),
    ]:
        pq.write_table(table.replace_schema_metadata(metadata), path)
        with pytest.raises(SpirvError, match=message):
            spvnb.read_tokens(path)


def test_what_cannot_be_saved_leaves_the_old_file(corpus, tmp_path):
    path = tmp_path / "t.parquet"
    path.write_bytes(b"old")
    for modules, target, message in [
        (corpus, tmp_path / "t.npy", r"saved as \.npz or \.parquet"),
        (corpus, tmp_path / "no/t.npz", "cannot write"),
        (corpus.assign(tokens=1), path, "your column 'tokens'"),
        (corpus.assign(mixed=[1, "a", {}]), path, "cannot store the column 'mixed'"),
    ]:
        with pytest.raises(SpirvError, match=message):
            modules.tokens().save(target)
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [b"old"]
