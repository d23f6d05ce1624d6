"""A save that is stopped at any moment leaves a whole store, and never harms another file."""

import errno
import itertools
import os
import subprocess
import sys

import pytest
from helpers.likeness import binaries, files_in
from helpers.packing import ONE, THREE, TWO, write

import spvnb
from spvnb.io.store.transaction import replacing_store

OLD, NEW = {"a": ONE, "b": TWO}, {"b": TWO, "c": THREE}

# Each child is killed at another of its calls on the file system, which the audit hook counts.
KILLED = """
import itertools, os, shutil, signal, sys
import spvnb

new, old, folder = sys.argv[1:]
corpus = spvnb.load(new)
corpus.save(new)
for moment in itertools.count():
    target = f"{folder}/{moment}"
    if old:
        shutil.copytree(old, target)
    if not os.fork():
        calls = itertools.count()

        def hook(event, arguments):
            if event in ("open", "os.rename", "os.remove") and str(arguments[0]).startswith(target):
                if next(calls) == moment:
                    os.kill(os.getpid(), signal.SIGKILL)

        sys.addaudithook(hook)
        corpus.save(target)
        os._exit(0)
    status = os.waitstatus_to_exitcode(os.wait()[1])
    if status != -signal.SIGKILL:
        sys.exit(status)
"""

LIMITED = """
import resource, sys
import spvnb

corpus = spvnb.load(sys.argv[2])
corpus.modules, corpus.instructions, corpus.operands  # numba writes its cache before the limit
resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
for write in (corpus.save, corpus.export):
    try:
        write(sys.argv[1])
    except spvnb.SpirvError as error:
        print(error.cause)
"""


def python(program, *arguments):
    command = [sys.executable, "-c", program, *map(str, arguments)]
    return subprocess.run(
        command, stdout=subprocess.PIPE, text=True, check=True, timeout=600
    ).stdout


@pytest.fixture
def old(tmp_path):
    spvnb.load(OLD).save(tmp_path / "old")
    return tmp_path / "old"


@pytest.mark.parametrize("is_first", [False, True])
def test_a_kill_at_any_moment(old, tmp_path, is_first):
    new = spvnb.load(NEW)
    new.save(tmp_path / "new")
    python(KILLED, tmp_path / "new", "" if is_first else old, tmp_path / "killed")
    outcomes = []
    for folder in sorted((tmp_path / "killed").iterdir(), key=lambda path: int(path.name)):
        if (folder / "spvnb-store.json").exists():
            try:
                outcomes.append(dict(binaries(spvnb.load(folder))))
            except spvnb.SpirvError as error:
                outcomes.append("unfinished" if "has not finished" in error.cause else error)
        new.save(folder)
        assert files_in(folder) == files_in(tmp_path / "new")
    assert len(outcomes) > 8
    stages = [outcome for outcome, _ in itertools.groupby(outcomes)]
    assert stages == ["unfinished" if is_first else OLD, NEW]


@pytest.mark.parametrize("stop", [OSError(errno.ENOSPC, "No space left"), KeyboardInterrupt()])
def test_a_full_disk_or_ctrl_c_at_any_file(old, monkeypatch, stop):
    before, fsync = files_in(old), os.fsync
    for folder, moment in itertools.product([old, old.with_name("new")], range(4)):
        calls = itertools.count()

        def failing(descriptor, moment=moment, calls=calls):
            is_file = os.path.isfile(descriptor)  # noqa: PTH113
            if is_file and next(calls) == moment:
                raise stop
            fsync(descriptor)

        monkeypatch.setattr(os, "fsync", failing)
        with pytest.raises(spvnb.SpirvError if isinstance(stop, OSError) else KeyboardInterrupt):
            spvnb.load(NEW).save(folder)
        assert files_in(old) == before
        assert list(old.parent.iterdir()) == [old]


def test_a_write_that_the_system_cuts_short(old, tmp_path):
    before = files_in(old)
    saving, exporting = python(LIMITED, old, write(tmp_path / "new", NEW)).splitlines()
    assert saving == "cannot save: File too large"
    assert exporting.startswith("cannot export:")
    assert files_in(old) == before


def test_other_files_in_a_store_stay(old):
    mine = {"README.md": b"mine", "spvnb-notes.parquet": b"mine", "plots/a.png": b"mine"}
    write(old, mine)
    spvnb.load(NEW).save(old)
    assert {name: (old / name).read_bytes() for name in mine} == mine
    assert len(files_in(old)) == 2 + 4
    assert dict(binaries(spvnb.load(old))) == NEW


@pytest.mark.parametrize(
    ("target", "complaint"),
    [("shaders", "holds other files, such as 'a.spv'"), ("shaders/a.spv", "a file, not a folder")],
)
def test_what_is_not_a_store_is_not_replaced(tmp_path, target, complaint):
    shaders = write(tmp_path / "shaders", {"a.spv": ONE})
    with pytest.raises(spvnb.SpirvError, match=complaint):
        spvnb.load(shaders).save(tmp_path / target)
    assert files_in(shaders) == {"a.spv": ONE}


@pytest.mark.parametrize(("target", "complaint"), [("", "empty"), ("memory://saved", "URL")])
def test_only_a_local_folder_is_written(target, complaint):
    with pytest.raises(spvnb.SpirvError, match=complaint):
        spvnb.load(OLD).save(target)


def test_a_second_save_at_the_same_time_is_refused(old):
    with replacing_store(old), pytest.raises(spvnb.SpirvError, match="another save is writing"):
        spvnb.load(NEW).save(old)
    assert dict(binaries(spvnb.load(old))) == OLD
