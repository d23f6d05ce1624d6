import base64
import gzip
import struct

import pytest
from click.testing import CliRunner
from helpers.packing import (
    FOZ_HEADER,
    ONE,
    THREE,
    TWO,
    Outcome,
    cleanly,
    foz,
    foz_application,
    foz_entry,
    foz_json,
    foz_link,
    foz_module,
    module_payload,
    varints,
    words_of,
    zipped,
)
from hypothesis import given
from hypothesis import strategies as st

import spvnb
from spvnb.cli import main
from spvnb.io.sources.varints import decode

A, B, C = (f"{key:016x}" for key in (0xA, 0xB, 0xC))
PACKED = varints(words_of(TWO))


def test_modules_come_with_application_and_hash():
    archive = foz(
        foz_module(0xA, ONE),
        foz_application(applicationName="Tetra"),
        foz_entry(6, 0xA, b"a pipeline", crc=1),
        foz_module(0xB, TWO, deflate=False, crc=0),
        foz_module(0xA, THREE),
    )
    assert cleanly(archive) == cleanly(gzip.compress(archive)) == {A: ONE, B: TWO}
    assert list(cleanly(zipped([("c.foz", archive)]))) == [f"c.foz/{A}", f"c.foz/{B}"]
    columns = {"application": "Tetra", "engine": None, "foz_hash": A}
    assert Outcome(archive).found[0].columns == columns


def test_a_merged_archive_tells_applications_apart_by_their_links():
    applications = [
        foz_application(key, applicationName=name, engineName="Cog")
        for key, name in ((1, "Tetra"), (2, "Hexa"))
    ]
    modules = [foz_module(key, ONE) for key in (0xA, 0xB, 0xC)]
    found = Outcome(foz(*applications, *modules, foz_link(2, 0xA), foz_link(1, 0xB))).found
    owners = [(item.columns["application"], item.columns["engine"]) for item in found]
    assert owners == [("Hexa", "Cog"), ("Tetra", "Cog"), (None, "Cog")]


def test_base64_offsets_and_several_modules_in_an_entry():
    listed = {
        A: {"codeSize": len(ONE), "code": base64.b64encode(ONE).decode()},
        B: {"codeSize": len(TWO), "varintSize": len(PACKED), "varintOffset": 3},
    }
    payload = foz_json(shaderModules=listed) + b"\0xyz" + PACKED
    assert cleanly(foz(foz_entry(4, 1, payload))) == {A: ONE, B: TWO}


@pytest.mark.parametrize("in_memory", [0, 1 << 30])
def test_batches_lose_nothing(monkeypatch, in_memory):
    monkeypatch.setattr("spvnb.io.loading.loader._HELD_BYTES", in_memory)
    entries = [foz_entry(4, key, module_payload(key, TWO, PACKED)) for key in range(1500)]
    assert cleanly(foz(*entries)) == {f"{key:016x}": TWO for key in range(1500)}


def restated(entry, field, value):
    return entry[: 40 + 4 * field] + struct.pack("<I", value) + entry[44 + 4 * field :]


def stating(**fields):
    usual = {"varintOffset": 0, "varintSize": len(PACKED), "codeSize": len(TWO)}
    return foz_entry(4, 0xB, foz_json(shaderModules={B: usual | fields}) + b"\0" + PACKED)


DAMAGE = {
    "CRC is wrong": foz_module(0xB, TWO, crc=1),
    "format 7": restated(foz_module(0xB, TWO), 1, 7),
    "does not unpack to the 10 bytes": restated(foz_module(0xB, TWO), 3, 10),
    "limit of 256 MiB": stating(codeSize=1 << 30),
    "do not make the 200,000,000 bytes": stating(codeSize=200_000_000),
    "varints do not make": stating(codeSize=len(TWO) + 4),
    "not a count": stating(varintOffset=-1),
    "JSON is damaged": foz_entry(4, 0xB, b'{"shaderModules":' + b"[" * 100_000),
    "holds no shader module": foz_entry(4, 0xB, b"junk"),
    "not SPIR-V": foz_module(0xB, TWO[4:]),
}


@pytest.mark.parametrize("message", DAMAGE)
def test_a_damaged_entry_fails_alone(message):
    outcome = Outcome(foz(foz_module(0xA, ONE), DAMAGE[message], foz_module(0xC, THREE)))
    assert outcome.modules == {A: ONE, C: THREE}
    assert list(outcome.failures) == [B]
    assert message in outcome.failures[B]


@pytest.mark.parametrize(
    ("tail", "message"),
    [(foz_module(0xB, TWO)[:size], "cut off") for size in (1, 55, 56, -1)]
    + [(bytes(99), "damaged at byte")],
    ids=range(5),
)
def test_what_precedes_a_cut_is_kept(tail, message):
    outcome = Outcome(foz(foz_module(0xA, ONE), tail))
    assert (outcome.modules, list(outcome.failures)) == ({A: ONE}, ["<bytes>"])
    assert message in outcome.failures["<bytes>"]


@pytest.mark.filterwarnings("ignore::spvnb.SpirvWarning")
def test_a_cut_stays_on_record(tmp_path):
    (path := tmp_path / "cache.foz").write_bytes(
        foz(foz_module(0xA, ONE), foz_module(0xB, TWO)[:-1])
    )
    corpus, scan = spvnb.load(path), spvnb.scan(path)
    corpus.save(tmp_path / "loaded")
    scan.save(tmp_path / "scanned")
    saved = [
        opening(tmp_path / name)
        for opening in (spvnb.load, spvnb.scan)
        for name in ("loaded", "scanned")
    ]
    derived = [
        spvnb.concat([corpus, spvnb.load(TWO)]),
        corpus.remap(),
        scan.load([A]),
        spvnb.concat([corpus.select([A]), corpus.unique()]),
        *(each.select([]) for each in saved[:2]),
    ]
    message = "the archive is cut off; what came before that point was read"
    for each in [corpus, scan, *saved, *derived]:
        assert each.errors[["module", "message"]].to_numpy().tolist() == [["cache.foz", message]]
    assert CliRunner().invoke(main, ["report", str(path), "-o", tmp_path / "r.html"]).exit_code == 0
    assert message in (tmp_path / "r.html").read_text(encoding="utf-8")
    with pytest.raises(spvnb.SpirvError, match=r"cache\.foz: the archive is cut off"):
        spvnb.load(path, errors="raise")


@pytest.mark.parametrize("payload", [b"", struct.pack("<Q", 1_700_000_000), b"{\1\2driver blob"])
def test_a_side_archive_is_not_corrupt(payload):
    outcome = Outcome(foz(foz_entry(4, 1, payload, deflate=False)))
    assert (outcome.modules, outcome.failures) == ({}, {})
    assert "no modules" in outcome.notices[0]


def test_versions():
    assert cleanly(FOZ_HEADER[:-1] + b"\5" + foz_module(0xA, ONE)) == {A: ONE}
    assert "version 9" in Outcome(FOZ_HEADER[:-1] + b"\x09").failures["<bytes>"]
    assert "cut off" in Outcome(FOZ_HEADER[:-1]).failures["<bytes>"]


@given(st.lists(st.lists(st.integers(0, 2**32 - 1)), min_size=1))
def test_varints_round_trip(lists):
    expected = [struct.pack(f"<{len(words)}I", *words) for words in lists]
    assert decode(list(map(varints, lists)), list(map(len, expected))) == expected


@pytest.mark.parametrize(
    "packed",
    [b"", b"\x80", b"\1\1", b"\1\x80", b"\xff\xff\xff\xff\x1f", b"\x80" * 5 + b"\0", b"\xff" * 99],
)
def test_bad_varints_spoil_no_neighbour(packed):
    expected = [b"\7\0\0\0", None, struct.pack("<I", 624485)]
    assert decode([b"\7", packed, b"\xe5\x8e\x26"], [4, 4, 4]) == expected
