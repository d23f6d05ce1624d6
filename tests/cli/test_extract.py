import gzip

from click.testing import CliRunner
from helpers.packing import ONE, THREE, TWO, foz, foz_module, tarred, write, zipped

from spvnb.cli import main


def extract(*arguments, data=None):
    arguments = ["extract", *map(str, arguments)]
    return CliRunner().invoke(main, arguments, input=data, catch_exceptions=False)


def files_in(folder):
    paths = (path for path in folder.rglob("*") if path.is_file() and not path.is_symlink())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def test_each_module_becomes_a_file_and_a_second_run_adds_nothing(tmp_path):
    members = {
        "a/x.frag.spv": ONE,
        "y.spv.gz": gzip.compress(TWO),
        "z.spvasm": b"OpCapability Shader",
        "c.foz": foz(foz_module(1, THREE)),
    }
    for _ in range(2):
        result = extract("-", "-o", tmp_path / "out", data=zipped(members.items()))
        assert (result.exit_code, result.output) == (0, f"Extracted 4 modules to {tmp_path}/out\n")
        assert files_in(tmp_path / "out") == {
            "a/x.frag.spv": ONE,
            "y.spv": TWO,
            "z.spvasm": b"OpCapability Shader",
            "c.foz/0000000000000001.spv": THREE,
        }


def test_nothing_is_written_outside_or_replaced_or_lost(tmp_path):
    before = {"outside/kept.spv": b"kept", "out/mine.spv": b"mine", "out/file": b"file"}
    out = write(tmp_path, before) / "out"
    links = {"folder": "outside", "link.spv": "outside/kept.spv", "dangling.spv": "outside/new"}
    for name, target in links.items():
        (out / name).symlink_to(tmp_path / target)
    names = ["../up.spv", f"{tmp_path}/outside/absolute.spv", "..\\up.spv", "C:/drive.spv", "nul"]
    names += ["folder/x.spv", "link.spv", "dangling.spv", "mine.spv", "file/x.spv", ".spv", "..."]
    names += ["same", "same", "same.spv", "same#2", "same.spv/x", "é" * 300, "deep/" * 2000 + "x"]
    members = [(name, ONE + bytes(4 * number)) for number, name in enumerate(names)]
    assert extract("-", "-o", out, data=tarred(members)).exit_code == 0
    after = files_in(tmp_path)
    assert before.items() <= after.items()
    added = {name: data for name, data in after.items() if name not in before}
    assert all(name.startswith("out/") for name in added)
    assert sorted(added.values()) == [data for _, data in members]


def test_failures_are_told_and_the_rest_is_written(tmp_path):
    archive = zipped([("\x1b[2Jbad.spv", b""), ("good.spv", ONE)])
    result = extract("-", "-o", tmp_path, data=archive)
    assert result.exit_code == 1
    assert result.stderr == "Error: \\x1b[2Jbad.spv: the file is empty\n"
    assert files_in(tmp_path) == {"good.spv": ONE}


def test_carving_is_suggested_and_then_done(tmp_path):
    library = write(tmp_path, {"lib.so": b"\x7fELF" + ONE}) / "lib.so"
    result = extract(library, "-o", tmp_path / "out")
    assert result.exit_code == 1
    assert "--carve" in result.stderr
    assert not (tmp_path / "out").exists()
    assert extract(library, "--carve", "-o", tmp_path / "out").exit_code == 0
    assert files_in(tmp_path / "out") == {"lib.so@0x00000004.spv": ONE}
