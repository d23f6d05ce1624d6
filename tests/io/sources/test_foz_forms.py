"""What Fossilize's own recorder wrote, in each of its forms."""

import json
import tarfile
import zipfile
from pathlib import Path

import pytest
from helpers.likeness import binaries, quietly
from helpers.packing import ONE, Outcome, cleanly, foz, foz_entry, write, zipped
from pandas.testing import assert_frame_equal

import spvnb

RECORDED = Path(__file__).parents[2] / "inputs/fossilize"
SCALE, TINT = ((RECORDED / name).read_bytes() for name in ("scale.comp.spv", "tint.frag.spv"))
COMPUTE = "794397b65d8c7151"


@pytest.fixture(scope="module")
def archive():
    return spvnb.load(RECORDED / "pipelines.foz")


@pytest.fixture(scope="module")
def files():
    with tarfile.open(RECORDED / "folder.tar.xz") as tar:
        return {Path(each.name).name: tar.extractfile(each).read() for each in tar if each.isreg()}


@pytest.mark.parametrize("name", ["plain.foz", "compressed.foz"])
def test_recorded_modules_come_back_exactly(name):
    corpus = spvnb.load(RECORDED / name, errors="raise")
    assert binaries(corpus) == [("0c1dbbba6ae5c04d", SCALE), ("d0002d735cf6b8fc", TINT)]
    assert set(corpus.modules.application) == {"spvnb sample"}
    assert corpus.pipelines.empty


def test_a_recording_that_was_cut_off():
    with pytest.warns(spvnb.SpirvWarning, match="cut off"):
        corpus = spvnb.load(RECORDED / "cut-off.foz")
    assert binaries(corpus) == [("0c1dbbba6ae5c04d", SCALE)]


def test_recorded_pipelines(archive):
    table = archive.pipelines
    assert (table.stage == archive.modules.stages[table.module].to_numpy().astype(str)).all()
    found = [
        (
            rows.kind.iloc[0],
            rows.is_library.iloc[0],
            list(rows.stage),
            rows.library.count(),
            *rows.specialization.dropna(),
        )
        for _, rows in table.groupby("pipeline", observed=True)
    ]
    assert sorted(found) == [
        ("compute", False, ["GLCompute"], 0),
        ("compute", False, ["GLCompute"], 0, "0=128, 1=7, 2=0.1, 3=true"),
        ("graphics", False, ["Vertex", "Fragment"], 0),
        ("graphics", False, ["Vertex", "Fragment"], 2, "0=7"),
        ("graphics", True, ["Fragment"], 0, "0=7"),
        ("graphics", True, ["Vertex"], 0),
        ("ray_tracing", False, ["RayGenerationKHR", "MissKHR"], 1),
        ("ray_tracing", True, ["MissKHR"], 0),
    ]
    assert table.is_complete.all()
    assert archive.check_pipelines().empty


@pytest.mark.parametrize("opening", [spvnb.load, spvnb.scan])
def test_every_form_gives_the_same(archive, files, opening, tmp_path):
    folder = write(tmp_path / "folder", files)
    pretty = json.dumps(json.loads((RECORDED / "pipelines.json").read_bytes()), indent=2)
    forms = [
        (RECORDED / "pipelines.zip", "pipelines.zip"),
        (RECORDED / "pipelines.json", "pipelines.json"),
        (pretty.encode(), "<bytes>"),
        *((source, "folder") for source in (folder, folder / "*.json", folder.as_uri())),
    ]
    for source, name in forms:
        corpus = opening(source, errors="raise")
        assert_frame_equal(corpus.modules, archive.modules, check_categorical=False)
        assert set(corpus.pipelines.archive) == {name}
        assert_frame_equal(corpus.pipelines.iloc[:, 1:], archive.pipelines.iloc[:, 1:])


def test_forms_inside_a_folder_are_archives_of_their_own(archive):
    corpus = quietly(spvnb.load, RECORDED)
    sizes = corpus.pipelines.groupby("archive", observed=True).size().to_dict()
    names = ["folder.tar.xz/folder", "pipelines.foz", "pipelines.json", "pipelines.zip"]
    assert sizes == dict.fromkeys(names, len(archive.pipelines))
    assert all(
        row.module == f"{row.archive}/{row.foz_hash}" for row in corpus.pipelines.itertuples()
    )


def test_one_entry_file_can_be_read_alone(archive, files):
    assert spvnb.read(files[f"04.{COMPUTE}.json"]).to_bytes() == archive[COMPUTE].to_bytes()


def test_other_json_and_other_hex_names_are_not_taken_for_fossilize(tmp_path):
    others = {"a.json": b'{"version": 6, "name": {}}', "1" * 40: ONE, "04.12.json": b"{}"}
    assert cleanly(write(tmp_path, others)) == cleanly(zipped(others.items())) == {"1" * 40: ONE}


def test_a_damaged_module_of_a_document_fails_alone(archive):
    document = json.loads((RECORDED / "pipelines.json").read_bytes())
    del document["shaderModules"][COMPUTE]["code"]
    outcome = Outcome(json.dumps(document).encode())
    assert list(outcome.failures) == [COMPUTE]
    assert len(outcome.modules) == len(archive) - 1


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (b'{"version":6,"shaderModules":{"a', "the file's JSON is damaged: Unterminated string"),
        (b'{"version":7,"shaderModules":{}}', "version 7 is not supported"),
        (b'{"shaderModules":{}}', "'version' is missing"),
    ],
)
def test_a_document_that_cannot_be_read(text, message):
    assert message in Outcome(text).failures["<bytes>"]


def test_a_damaged_member_of_a_zip_fails_alone(archive):
    with zipfile.ZipFile(RECORDED / "pipelines.zip") as packed:
        members = {name: packed.read(name) for name in packed.namelist()}
    data = zipped(members.items(), zipfile.ZIP_STORED).replace(b'"computePipelines"', b"?" * 18, 1)
    corpus = quietly(spvnb.load, data)
    assert binaries(corpus) == binaries(archive)
    assert corpus.errors.message.tolist() == ["the file is damaged (its CRC or size is wrong)"]
    assert len(corpus.pipelines) == len(archive.pipelines) - 1


@pytest.mark.parametrize("payload", [b"", bytes(8)])
def test_the_markers_of_a_side_archive_are_no_pipelines(payload):
    with pytest.warns(spvnb.SpirvWarning, match="whitelists"):
        corpus = spvnb.load(foz(foz_entry(4, 1, payload), foz_entry(6, 1, payload)))
    assert corpus.errors.empty
    assert corpus.pipelines.empty
