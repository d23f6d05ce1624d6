import bz2
import gzip
import tarfile
import tracemalloc
import zipfile

import pytest
from helpers.packing import COMPRESSORS, ONE, THREE, TWO, Outcome, cleanly, tarred, write, zipped

from spvnb.io.sources import streams
from spvnb.support.errors import MAX_MODULE_BYTES

MODULES = {"a/é.spv": ONE, "b": TWO, "c.spv": THREE}
MEMBERS = [("README", b"not a shader"), *MODULES.items()]
METHODS = [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA]
ARCHIVES = {
    "tar": tarred(MEMBERS),
    **{f"tar.{suffix}": pack(tarred(MEMBERS)) for suffix, pack in COMPRESSORS.items()},
    **{f"zip-{method}": zipped(MEMBERS, method) for method in METHODS},
    "zip-64": zipped(MEMBERS, zip64=True),
    "zip-streamed": zipped(MEMBERS, streamed=True),
    "zip-streamed-stored": zipped(MEMBERS, zipfile.ZIP_STORED, streamed=True),
    "zip-streamed-64": zipped(MEMBERS, streamed=True, zip64=True),
}


@pytest.mark.parametrize("kind", ARCHIVES)
def test_an_archive_reads_like_a_folder(tmp_path, kind):
    write(tmp_path, {"x": ARCHIVES[kind]})
    assert cleanly(tmp_path / "x") == MODULES
    assert cleanly(tmp_path) == {f"x/{name}": data for name, data in MODULES.items()}


@pytest.mark.parametrize("suffix", COMPRESSORS)
def test_a_compressed_file(suffix):
    pack = COMPRESSORS[suffix]
    assert cleanly(pack(ONE)) == cleanly(pack(ONE[:99]) + pack(ONE[99:])) == {"<bytes>": ONE}
    assert Outcome({f"x.spvasm.{suffix}": pack(b"OpNop")}).found[0][1:3] == (b"OpNop", True)
    assert "GLSL" in Outcome(pack(b"#version 450")).failures["<bytes>"]
    cut = Outcome(pack(ONE)[:-2])
    assert cut.modules == {"<bytes>": ONE}
    assert cut.notices == ["<bytes>: the file is cut off; what it holds was read"]
    damaged = bytearray(pack(ONE))
    damaged[len(damaged) // 2] ^= 0x10
    assert "damaged" in Outcome(damaged).failures["<bytes>"]


@pytest.mark.parametrize("kind", ARCHIVES)
def test_an_archive_cut_anywhere_gives_whole_modules_and_says_so(kind):
    archive = ARCHIVES[kind]
    end = len(archive.rstrip(b"\0")) if kind == "tar" else len(archive)
    counts = []
    for size in [*range(300, end, end // 23), end - 1]:
        outcome = Outcome(archive[:size])
        assert outcome.modules.items() <= MODULES.items()
        assert "cut off" in " ".join(outcome.failures.values())
        counts.append(len(outcome.modules))
    assert counts == sorted(counts)
    assert counts[-1] >= 2


def test_a_cut_off_zip_is_not_taken_for_the_zip_inside_it():
    members = [("a", ONE), ("inner.zip", zipped([("b", TWO)])), ("c.spv", THREE)]
    outcome = Outcome(zipped(members, zipfile.ZIP_STORED)[:-1000])
    assert outcome.modules == {"a": ONE, "inner.zip/b": TWO}
    assert outcome.failures.pop("<bytes>").endswith("what it holds was read")
    assert outcome.failures == {"c.spv": "c.spv: the file is cut off"}


def test_a_bad_or_encrypted_member_fails_alone():
    archive = bytearray(zipped(MODULES.items(), zipfile.ZIP_STORED))
    archive[archive.find(ONE) + 100] ^= 1
    archive[archive.rfind(b"PK\1\2") + 8] |= 1
    outcome = Outcome(archive)
    assert outcome.modules == {"b": TWO}
    assert "CRC" in outcome.failures["a/é.spv"]
    assert "encrypted" in outcome.failures["c.spv"]


def test_a_damaged_tar_header_is_not_taken_for_the_end():
    archive = bytearray(tarred([("a", ONE), ("second", TWO)]))
    archive[archive.find(b"second")] ^= 1
    outcome = Outcome(archive)
    assert outcome.modules == {"a": ONE}
    assert "damaged before byte" in outcome.failures["<bytes>"]


@pytest.mark.filterwarnings("ignore:Duplicate name")
@pytest.mark.parametrize("pack", [zipped, tarred])
def test_member_names_are_relative_and_repeats_are_kept(pack):
    names = ["../../a", "/etc/b", "./c//d", "e\\f", "..", "g", "g"]
    found = Outcome(pack([(name, ONE) for name in names])).found
    assert sorted(item.name for item in found) == ["a", "c/d", "e/f", "etc/b", "g", "g", "unnamed"]


def test_links_are_followed_inside_the_archive_only(tmp_path):
    outside = write(tmp_path, {"x.spv": TWO}) / "x.spv"
    members = [
        ("e/soft.spv", (tarfile.SYMTYPE, "../d/a.spv")),
        ("d/a.spv", ONE),
        ("hard.spv", (tarfile.LNKTYPE, "d/a.spv")),
        ("out.spv", (tarfile.SYMTYPE, str(outside))),
    ]
    outcome = Outcome(tarred(members))
    assert outcome.modules == dict.fromkeys(["d/a.spv", "e/soft.spv", "hard.spv"], ONE)
    assert "cannot be followed" in outcome.failures["out.spv"]


@pytest.mark.parametrize(
    "wrap",
    [
        lambda data: zipped([("x", data)]),
        lambda data: gzip.compress(tarred([("x", data)])),
        gzip.compress,
    ],
)
def test_archives_nest_three_deep(wrap):
    three = wrap(wrap(wrap(ONE)))
    assert list(cleanly(three).values()) == [ONE]
    (message,) = Outcome(wrap(three)).failures.values()
    assert "nested past the limit of 3 deep" in message


def test_an_archive_without_modules_says_so():
    for archive in (zipped([]), tarred([("README", b"hi")])):
        assert Outcome(archive).notices == ["<bytes>: no modules in this archive"]


def peak_bytes(source):
    tracemalloc.start()
    try:
        return Outcome(source), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("suffix", ["gz", "zst"])
def test_a_bomb_is_refused_in_bounded_memory(suffix):
    zeros = COMPRESSORS[suffix](bytes(1 << 24)) * 256  # 4 GiB
    outcome, peak = peak_bytes(COMPRESSORS[suffix](ONE) + zeros)
    assert "limit of 256 MiB" in outcome.failures["<bytes>"]
    assert peak < 1.5 * MAX_MODULE_BYTES


def test_large_files_are_judged_by_their_start_and_size(tmp_path):
    write(tmp_path, {"huge.spv": ONE, "video": b"RIFF", "zeros.bz2": bz2.compress(bytes(1 << 20))})
    for name in ("huge.spv", "video"):
        with (tmp_path / name).open("r+b") as file:
            file.truncate(MAX_MODULE_BYTES + 4)
    outcome, peak = peak_bytes(tmp_path)
    assert outcome.failures == {
        "huge.spv": "huge.spv: larger than the limit of 256 MiB for one module"
    }
    assert peak < 4 << 20


@pytest.mark.parametrize("pack", [zipped, lambda members: gzip.compress(tarred(members))])
def test_many_large_members_run_out_of_budget(monkeypatch, pack):
    monkeypatch.setattr(streams, "_FREE_BYTES", 1 << 20)
    outcome = Outcome(pack([(str(number), ONE + bytes(1 << 20)) for number in range(12)]))
    assert 0 < len(outcome.modules) < 6
    assert "unpacks past the limit" in outcome.failures["<bytes>"]
