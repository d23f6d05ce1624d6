import gzip
from pathlib import Path

import pytest
from click.testing import CliRunner

import spvnb
from spvnb import Remap
from spvnb.cli import main

NAMES = ["blur.frag.spv", "pbr.frag.spv"]


@pytest.fixture(autouse=True)
def folder(examples, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "out").mkdir()
    for name in NAMES:
        examples[f"glsl/{name}"].save(name)
    return tmp_path


def run(*arguments):
    return CliRunner().invoke(main, ["remap", *arguments], catch_exceptions=False)


@pytest.mark.parametrize(
    ("options", "flags"),
    [
        ("", Remap.NONE),
        ("--do-everything", Remap.DO_EVERYTHING),
        ("--map all --dce all --opt all --strip all", Remap.DO_EVERYTHING),
        ("--map types,names --map funcs -s", Remap.MAP_ALL | Remap.STRIP),
        ("--dce types --dce funcs --strip-all", Remap.DCE_TYPES | Remap.DCE_FUNCS | Remap.STRIP),
        ("--verbose 2 --opt loadstore", Remap.OPT_LOADSTORE),
        ("-v 2 --map * --opt *", Remap.MAP_ALL | Remap.OPT_ALL),
        ("-v 0 --dce funcs:types", Remap.DCE_FUNCS | Remap.DCE_TYPES),
    ],
)
def test_it_takes_what_spirv_remap_takes(tool, folder, options, flags):
    arguments = [*options.split(), "-i", *NAMES, "-o", "out"]
    tool("spirv-remap", *arguments)
    theirs = sorted((folder / "out").iterdir())
    assert run(*arguments).exit_code == 0
    assert sorted((folder / "out").iterdir()) == theirs
    for name in NAMES:
        assert spvnb.read(f"out/{name}") == spvnb.read(name).remap(flags)


def test_the_white_list_keeps_what_spirv_remap_keeps(tool, folder):
    def names():
        return spvnb.read("out/pbr.frag.spv").detailed_instructions.name.dropna().tolist()

    (folder / "keep.txt").write_text("# a comment\n\nolor\n*\n")
    arguments = ["-s", "--strip-white-list", "keep.txt", "-i", "pbr.frag.spv", "-o", "out"]
    tool("spirv-remap", *arguments)
    theirs = names()
    run(*arguments)
    assert names() == theirs != []


KEEP_LIST = "outColor\n# café\nsigma\n"


def kept_names(folder, data):
    (folder / "keep.txt").write_bytes(data)
    result = run("-s", "--strip-white-list", "keep.txt", "-i", NAMES[0], "-o", "out")
    if result.exit_code:
        assert not list((folder / "out").iterdir())
        return result.output
    return spvnb.read(f"out/{NAMES[0]}").operands.query("name == 'Name'").text.tolist()[-2:]


@pytest.mark.parametrize(
    "data",
    [
        KEEP_LIST.encode("utf-8-sig"),
        KEEP_LIST.encode("latin-1"),
        KEEP_LIST.rstrip().encode(),
        *(KEEP_LIST.replace("\n", end).encode() for end in ("\r\n", "\r", " \t\n  ", "\xa0\n \n")),
    ],
)
def test_the_white_list_reads_alike_however_it_was_saved(folder, data):
    assert kept_names(folder, data) == ["sigma", "outColor"]


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be", "utf-32", "latin-1"])
def test_a_white_list_in_another_encoding_is_refused(folder, encoding):
    message = kept_names(folder, "café\n".encode(encoding))
    assert "keep.txt: line 1: " in message
    assert "save the list as UTF-8" in message


def test_hlsl_decorations_are_stripped_on_request():
    spvnb.read(Path(__file__).parents[1] / "inputs/hlsl-decorations.spvasm").save("h.spv")
    for option, flags in [("all", Remap.STRIP), ("all,hlsl", Remap.STRIP | Remap.STRIP_HLSL)]:
        assert run("--strip", option, "-i", "h.spv", "-o", "out").exit_code == 0
        assert spvnb.read("out/h.spv") == spvnb.read("h.spv").remap(flags)


def test_it_tells_what_it_did(folder):
    result = run("-vv", "-s", "--input", "blur.frag.spv", "--output", "new/folder")
    size = (folder / "new/folder/blur.frag.spv").stat().st_size
    assert f"to {size:,} bytes\n  STRIP: " in result.output
    assert run("-s", "-i", "blur.frag.spv", "-o", "out").output == ""


@pytest.mark.parametrize(
    ("last", "message"),
    [
        ("missing.spv", "missing.spv"),
        ("unknown.spv", "OpUnknown(60000)"),
        ("out/blur.frag.spv", "would be written to"),
        ("taken.spv", "it is a folder"),
    ],
)
def test_a_failure_writes_nothing(folder, last, message):
    good = (folder / NAMES[0]).read_bytes()
    (folder / "unknown.spv").write_bytes(good + (1 << 16 | 60000).to_bytes(4, "little"))
    (folder / "taken.spv").write_bytes(good)
    (folder / "out/taken.spv").mkdir()
    (folder / "out" / NAMES[0]).write_bytes(b"old")
    result = run("--do-everything", "-i", *NAMES, last, "-o", "out")
    assert result.exit_code == 1
    assert message in result.output
    assert sorted(path.name for path in (folder / "out").iterdir()) == [NAMES[0], "taken.spv"]
    assert (folder / "out" / NAMES[0]).read_bytes() == b"old"


def test_outputs_may_be_files(folder):
    wanted = [spvnb.read(name).remap(Remap.STRIP).to_bytes() for name in NAMES]
    assert run("-s", "-i", NAMES[0], "-o", "small.spv").exit_code == 0
    assert (folder / "small.spv").read_bytes() == wanted[0]
    assert run("-s", "-i", *NAMES, "-o", "a", "out/b.spv").exit_code == 0
    assert [(folder / name).read_bytes() for name in ("a", "out/b.spv")] == wanted
    assert run("-s", "-i", NAMES[0], "-o", "v1.2/").exit_code == 0
    assert (folder / "v1.2" / NAMES[0]).read_bytes() == wanted[0]

    assert "would be written to" in run("-i", *NAMES, "-o", "c.spv", "out/../c.spv").output
    assert "one file for each input" in run("-i", *NAMES, "-o", "c.spv", "d", "e").output
    assert not (folder / "c.spv").exists()


def test_text_and_archives_are_not_replaced_by_a_binary(folder):
    module = spvnb.read(NAMES[0])
    others = {"a.spvasm": bytes(module.disassemble()), "a.spv.gz": gzip.compress(module.to_bytes())}
    for name, data in others.items():
        (folder / name).write_bytes(data)
        assert f"{name}: not a SPIR-V binary" in run("-s", "-i", name, "-o", ".").output
        assert (folder / name).read_bytes() == data


def test_a_wrong_choice_is_explained():
    result = run("--map", "everything", "-i", NAMES[0], "-o", "out")
    assert result.exit_code == 2
    assert "'everything' is not one of 'all', 'types'" in result.output


def test_it_tells_its_version():
    assert spvnb.__version__ in run("-V").output
