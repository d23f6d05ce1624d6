"""Writing never harms what is there, however it ends."""

import errno
import os
import signal
import stat
import subprocess
import sys
from pathlib import Path

import pytest
from helpers.packing import ONE, cleanly, zipped

import spvnb
from spvnb.support.files import replacing

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX modes and signals")


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.mark.parametrize("wanted", [0o600, 0o444, 0o775])
def test_a_replaced_file_keeps_its_mode(tmp_path, wanted):
    (path := tmp_path / "a.spv").write_bytes(b"old")
    path.chmod(wanted)
    spvnb.read(ONE).save(path)
    assert (path.read_bytes(), mode(path)) == (ONE, wanted)


def test_a_private_file_is_never_open_to_others_and_a_new_one_follows_the_umask(tmp_path):
    (path := tmp_path / "a.spv").touch(0o600)
    with replacing(path) as scratch:
        scratch.write_bytes(ONE)
        assert mode(scratch) == 0o600
    spvnb.read(ONE).save(tmp_path / "new.spv")
    (tmp_path / "plain").touch()
    assert mode(tmp_path / "new.spv") == mode(tmp_path / "plain")


@pytest.mark.parametrize("method", ["save", "export"])
def test_a_corpus_that_is_written_again_stays_private(tmp_path, method):
    getattr(spvnb.load({"a": ONE}), method)(tmp_path)
    for path in tmp_path.iterdir():
        path.chmod(0o600)
    getattr(spvnb.load({"b": ONE}), method)(tmp_path)
    assert set(map(mode, tmp_path.iterdir())) == {0o600}


def test_a_scratch_file_is_never_taken_for_a_module(tmp_path):
    with replacing(tmp_path / "a.spv") as scratch:
        scratch.write_bytes(ONE)
        (tmp_path / ".b.tmp").write_bytes(ONE)
        archive = zipped([(scratch.name, ONE), (".b.tmp", ONE)])
        for source in (tmp_path, f"{tmp_path}/.*", f"{tmp_path}/**", tmp_path.as_uri(), archive):
            assert list(cleanly(source)) == [".b.tmp"]


STOPPED_MIDWAY = """
import os, pathlib, sys
from spvnb.cli import main

write_bytes, written = pathlib.Path.write_bytes, []
def write_then_stop(path, data):
    written.append(write_bytes(path, data) if path.parent.samefile(".") else None)
    if len(list(filter(None, written))) == 3:
        os.kill(os.getpid(), int(sys.argv[1]))
pathlib.Path.write_bytes = write_then_stop
main(["remap", "-s", "-i", *sys.argv[2:], "-o", "."])
"""


@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_a_remap_that_is_told_to_stop_leaves_the_folder_as_it_was(tmp_path, name):
    files, number = {f"{n}.spv": ONE for n in range(5)}, signal.Signals[name]
    for file in files:
        (tmp_path / file).write_bytes(ONE)
    command = [sys.executable, "-c", STOPPED_MIDWAY, str(number.value), *files]
    done = subprocess.run(
        command,
        cwd=tmp_path,
        check=False,
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),
    )
    assert done.returncode == 128 + number
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == files


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
@pytest.mark.parametrize("arguments", ["dis", "--help"])
def test_a_full_disk_behind_standard_output_is_one_message(arguments):
    with Path("/dev/full").open("wb") as full:
        command = [sys.executable, "-m", "spvnb", arguments]
        done = subprocess.run(command, input=ONE, stdout=full, stderr=subprocess.PIPE, check=False)
    message = f"Error: standard input or output: {os.strerror(errno.ENOSPC)}\n"
    assert (done.returncode, done.stderr.decode()) == (1, message)


def test_a_closed_standard_input_is_an_empty_one(tmp_path):
    command = [sys.executable, "-m", "spvnb", "as"]
    done = subprocess.run(
        command, cwd=tmp_path, capture_output=True, check=False, preexec_fn=lambda: os.close(0)
    )
    assert done.stderr.endswith(b"there is no assembly: the text is empty\n")
