"""Every table of the registry reaches a module, a corpus, a scan and `export`, alike."""

import struct
from pathlib import Path

import pandas as pd
import pytest
from helpers.likeness import binaries
from helpers.packing import ONE
from pandas.testing import assert_frame_equal

import spvnb
from spvnb.api.tables import TABLES, Table, Tables
from spvnb.binary.series import key_columns
from spvnb.grammar import Op
from spvnb.support.pandas_compat import STR

NAMES = ["glsl-debug/blur.frag.spv", "glsl-opt/blur.frag.spv", "opencl/blas.cl.spv"]
NAMES += ["teaching/minimal.comp.spv", "teaching/spec_constants.comp.spv"]
NAMES += ["glsl/vertex_pulling.vert.spv", "glsl/tonemap.frag.spv"]
FLAWED = Path(__file__).parents[2] / "corpora/flawed"
CONTAINS_ITSELF = """
OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main"
%block = OpTypeStruct %block
%pointer = OpTypePointer Uniform %block
%buffer = OpVariable %pointer Uniform
%void = OpTypeVoid
%signature = OpTypeFunction %void
%main = OpFunction %void None %signature
%start = OpLabel
OpReturn
OpFunctionEnd
"""


@pytest.fixture(scope="module")
def corpus(examples):
    modules = dict(binaries(examples.select(NAMES)))
    return spvnb.load(modules | {"decals.frag.spv": (FLAWED / "decals.frag.spv").read_bytes()})


@pytest.fixture(scope="module")
def scan(corpus):
    return spvnb.scan(dict(binaries(corpus)), partition_bytes=1)


@pytest.fixture(scope="module")
def exported(scan, tmp_path_factory):
    folder = tmp_path_factory.mktemp("tables")
    scan.export(folder, tables="all")
    return folder


def assert_same_rows(ours, expected):
    assert_frame_equal(ours.reset_index(drop=True), expected, check_categorical=False)


@pytest.mark.parametrize("name", TABLES)
def test_a_table_is_the_same_wherever_it_is_asked_for(name, corpus, scan, exported):
    expected, lazy = getattr(corpus, name), getattr(scan, name)
    assert len(expected) > 0
    assert lazy.npartitions == len(corpus)
    assert lazy.dtypes.astype(str).to_dict() == expected.dtypes.astype(str).to_dict()
    assert_same_rows(lazy.compute(), expected)
    assert lazy.groupby("module", observed=True).size().compute().to_dict() == dict(
        expected["module"].value_counts()
    )
    # pandas 2 reads text back with another of its string dtypes.
    texts = {column: STR for column, dtype in expected.dtypes.items() if dtype == STR}
    assert_same_rows(pd.read_parquet(exported / f"{name}.parquet").astype(texts), expected)
    first = expected["module"][0]
    assert_same_rows(getattr(corpus[first], name), expected[expected["module"] == first])


def test_a_module_that_is_only_a_header_has_no_rows(corpus):
    data = corpus["teaching/spec_constants.comp.spv"].to_bytes()
    both = spvnb.load({"first": data, "last": data[:20]})
    for name in TABLES.keys() - {"requirements"}:
        assert_same_rows(getattr(both, name), getattr(both["first"], name))
        assert getattr(both["last"], name).empty


@pytest.mark.parametrize("name", TABLES)
def test_a_table_explains_itself_and_is_completed(name):
    for kind in (spvnb.Module, spvnb.Corpus, spvnb.Scan):
        assert name in dir(kind)
        assert isinstance(getattr(kind, name), property)
        assert getattr(kind, name).__doc__.startswith(("One row per", "`instructions`", "What"))


def test_one_entry_is_all_that_a_new_table_needs(corpus, scan, tmp_path, monkeypatch):
    def returns_frame(batch):
        return pd.DataFrame(key_columns(batch, batch.rows_of(Op.Return)))

    table = Table(returns_frame, "One row per `OpReturn`.")
    monkeypatch.setitem(TABLES, "returns", table)  # So that it is taken out again.
    monkeypatch.setattr(Tables, "returns", table, raising=False)
    table.__set_name__(Tables, "returns")

    expected = corpus.instructions.query("opcode == 'OpReturn'")[["module", "position"]]
    corpus.export(tmp_path, tables="returns")
    for ours in (
        corpus.returns,
        scan.returns.compute(),
        pd.read_parquet(tmp_path / "returns.parquet"),
    ):
        assert_same_rows(ours, expected.reset_index(drop=True))


def test_export_writes_the_tables_that_are_named(corpus, tmp_path):
    corpus.export(tmp_path, tables=["loops", "errors"])
    assert sorted(path.name for path in tmp_path.iterdir()) == ["errors.parquet", "loops.parquet"]
    with pytest.raises(spvnb.SpirvError, match="no table 'loop'; did you mean 'loops'"):
        corpus.export(tmp_path / "new", tables=["phis", "loop"])
    assert not (tmp_path / "new").exists()


def test_export_widens_a_column_for_a_late_instruction_with_many_operands(tmp_path):
    members = 40_000
    wide = (
        ONE[:20]
        + struct.pack("<II", (members + 2) << 16 | Op.TypeStruct, 1)
        + b"\2\0\0\0" * members
    )
    files = {"a": ONE, "b": wide, "c": ONE}
    spvnb.scan(files, partition_bytes=1).export(tmp_path)
    assert_same_rows(pd.read_parquet(tmp_path / "operands.parquet"), spvnb.load(files).operands)


def test_a_module_that_a_table_leaves_out_raises_alone_and_warns_in_a_corpus(tmp_path):
    files = {"good": ONE, "odd": spvnb.assemble(CONTAINS_ITSELF).to_bytes()}
    corpus = spvnb.load(files)
    with pytest.raises(spvnb.SpirvError, match="odd"):
        _ = corpus["odd"].resources
    with pytest.warns(
        spvnb.SpirvWarning, match="1 of 2 modules could not be put in resources"
    ) as caught:
        assert set(corpus.resources["module"]) == {"good"}
    assert [warning.filename for warning in caught] == [__file__]
    with pytest.warns(spvnb.SpirvWarning, match="could not be put in resources"):
        spvnb.scan(files).export(tmp_path, tables="resources")
