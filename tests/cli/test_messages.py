"""What a command advises works in a shell, and what it quotes cannot drive the terminal."""

import warnings
from pathlib import Path

import pytest
from click.testing import CliRunner
from handmade import binary, op

import spvnb
from spvnb.cli import main

SOUND = binary(op("TypeVoid", 1))
UNKNOWN_OPCODE = SOUND + (0x1FFF0).to_bytes(4, "little")


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with warnings.catch_warnings(action="ignore"):
        corpus = spvnb.load({"a.spv": SOUND, "odd.spv": UNKNOWN_OPCODE})
        corpus.write("two")
        corpus.remap().save("refused")
    Path("cut\x1b[2J.spv").write_bytes(SOUND[:-4])


@pytest.mark.parametrize(
    ("arguments", "told"),
    [
        ("dis two", "holds 2 modules, not one; name one file"),
        ("dis OpNop\nOpNop", "`spvnb as` reads assembly"),
        ("as two/a.spv", "`spvnb dis` gives its text"),
        ("extract refused -o out", "`report` read it as it is"),
        ("remap -i two/odd.spv -o out --map all", "SPVNB_HEADERS takes a newer grammar"),
        ("stats two --cluster folder", "as in --ci 0.95"),
        ("compare two two --unpaired --add-metric OpLoad", "cannot go with --unpaired"),
        ("compare two two --before-csv no.csv", "Error: no.csv: No such file"),
        ("compare two refused --max-increase 0", "checked on 1 that could not be transformed"),
        ("lint refused", "Error: 1 input could not be transformed"),
        ("report refused -o -", "module could not be transformed"),
        ("stats .", r"(see `spvnb table errors PATH`); the first is cut\x1b[2J.spv"),
        ("dis cut*", r"Error: cut\x1b[2J.spv"),
        ("diff two/a.spv cut*", r"Error: cut\x1b[2J.spv"),
    ],
)
def test_messages(arguments, told):
    result = CliRunner().invoke(main, arguments.split(" "), color=True, catch_exceptions=False)
    assert told in result.output
    assert "spvnb." not in result.stderr
    assert "\x1b" not in result.stderr
