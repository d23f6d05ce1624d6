"""`spvnb table`, whose every format reads back as the corpus' own table."""

import io
import json

import pandas as pd
import pytest
from click.testing import CliRunner
from helpers.likeness import binaries, odd_corpus
from helpers.packing import ONE, write
from pandas.testing import assert_frame_equal

import spvnb
from spvnb.api.tables import table_names
from spvnb.cli import main


def run(*arguments, data=None):
    return CliRunner().invoke(main, ["table", *map(str, arguments)], input=data)


@pytest.fixture(scope="module")
def folder(examples, tmp_path_factory):
    chosen = examples.select(lambda modules: modules.folder.isin(["teaching", "hlsl-debug"]))
    return write(tmp_path_factory.mktemp("modules"), dict(binaries(chosen)))


@pytest.mark.parametrize("name", table_names())
def test_every_table_is_printed_and_listed(name, folder):
    expected = getattr(spvnb.load(folder), name)
    expected = expected.reset_index() if name == "modules" else expected
    heading, *rows = run(name, folder, "--top", 7).output.splitlines()
    assert heading.split() == list(expected.columns)
    assert [row.split()[0] for row in rows] == expected["module"][:7].tolist()
    assert f"\n  {name} " in run("--help").output


@pytest.mark.usefixtures("small_batches")
def test_each_format_holds_the_rows_of_all_batches(folder, tmp_path):
    corpus = spvnb.load(folder)
    assert len(corpus._batches) > 1
    expected = corpus.constants
    plain = expected.astype(object).where(expected.notna(), None)

    assert run("constants", folder, "-o", tmp_path / "t.parquet").exit_code == 0
    assert_frame_equal(pd.read_parquet(tmp_path / "t.parquet"), expected, check_categorical=False)
    assert json.loads(run("constants", folder, "-f", "json").output) == plain.to_dict("records")
    assert run("constants", folder, "-o", tmp_path / "t.CSV").exit_code == 0
    table = pd.read_csv(tmp_path / "t.CSV", converters={"value": lambda text: float(text or "nan")})
    assert list(table.columns) == list(expected.columns)
    assert table["id"].tolist() == expected["id"].tolist()
    assert table["value"].equals(expected["value"])
    assert len(run("constants", folder).output.splitlines()) == len(expected) + 1

    top = len(expected) - 2
    printed = run("constants", folder, "-f", "csv", "-c", "id, module", "--top", top).output
    assert pd.read_csv(io.StringIO(printed)).to_dict("list") == plain[["id", "module"]][
        :top
    ].to_dict("list")


def test_a_table_without_rows_is_still_well_formed():
    assert json.loads(run("calls", "-", "-f", "json", data=ONE).output) == []
    assert (
        run("calls", "-", "-f", "csv", "-c", "module,callee", data=ONE).output == "module,callee\n"
    )


def test_names_stay_text():
    named = spvnb.read(ONE).set_name("main", "=cmd()\x1b[2J")
    assert "\x1b" not in run("functions", "-", data=named.to_bytes()).output
    printed = run("functions", "-", "-f", "csv", "-c", "name", data=named.to_bytes()).output
    assert printed.splitlines()[1].startswith("'=cmd")


@pytest.mark.parametrize("suffix", ["txt", "csv", "json", "parquet"])
def test_modules_has_a_stores_own_columns_of_every_kind(suffix, tmp_path):
    odd_corpus().save(tmp_path / "store")
    target = tmp_path / f"modules.{suffix}"
    result = run("modules", tmp_path / "store", "-o", target)
    assert result.exit_code == 0, result.exception
    if suffix == "txt":
        assert "2024-02-29" in target.read_text("utf-8")
    else:
        assert list(getattr(pd, f"read_{suffix}")(target)["team"]) == ["z", "a", "z", "m"]


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["loop"], 1, "there is no table 'loop'; did you mean 'loops'?"),
        (["loops", "-c", "dept"], 1, "loops has no column 'dept'; did you mean 'depth'?"),
        (["loops", "-c", "dept", "-f", "json"], 1, "loops has no column 'dept'"),
        (["loops", "-f", "parquet"], 2, "Parquet needs a file"),
    ],
)
def test_mistakes_are_explained_before_anything_is_printed(arguments, status, message):
    result = run(*arguments, "-", data=ONE)
    assert (result.exit_code, result.stdout) == (status, "")
    assert message in result.stderr


def test_a_failure_leaves_the_output_as_it_was(tmp_path):
    write(tmp_path, {"kept.csv": b"mine", "bad.spv": b"1234"})
    assert run("loops", "-", "-c", "dept", "-o", tmp_path / "kept.csv", data=ONE).exit_code == 1
    assert "there are no modules" in run("loops", tmp_path / "bad.spv").stderr
    assert "bad.spv" in run("errors", tmp_path / "bad.spv").stdout
    assert {path.name: path.read_bytes() for path in tmp_path.glob("*.csv")} == {
        "kept.csv": b"mine"
    }
