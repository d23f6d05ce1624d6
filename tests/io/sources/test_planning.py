import gzip
import io
import os
import pickle
import subprocess
import sys
import threading

import numpy as np
import pytest
from helpers.packing import ONE, TWO, Outcome, cleanly, swapped, write, zipped
from hypothesis import given
from hypothesis import strategies as st

from spvnb.io import sources
from spvnb.support.errors import SpirvError

HEADER = b"const char s[] = {%s};" % ",".join(map(str, ONE)).encode()


def test_a_folder_is_picked_by_magic_number_and_named_by_path(tmp_path):
    modules = {"a/NO_SUFFIX": ONE, "b.SPV": swapped(TWO), "c.spvasm": b"OpCapability Shader\n"}
    others = {"README": b"hi", "s.h": HEADER, "a/._x.spv": b"\0\5\x16\7", ".git/lfs/ab": ONE}
    write(tmp_path, {**others, **modules, "z.zip": zipped([("m", ONE)]), "bad.spv": b""})
    outcome = Outcome(tmp_path)
    assert list(outcome.modules.items()) == [*modules.items(), ("z.zip/m", ONE)]
    assert [item.is_assembly for item in outcome.found] == [False, False, True, False]
    assert outcome.failures == {"bad.spv": "bad.spv: the file is empty"}


def test_several_roots_are_told_apart_by_as_much_of_their_paths_as_it_takes(tmp_path):
    write(tmp_path, {"old/out/x.spv": ONE, "new/out/x.spv": TWO, "lib/y.spv": ONE, "z.spv": TWO})
    roots = [tmp_path / name for name in ("old/out", "new/out", "lib/*.spv", "z.spv")]
    names = list(cleanly([*roots, {"m": ONE}]))
    assert names == ["lib/y.spv", "m", "new/out/x.spv", "old/out/x.spv", "z.spv"]


@pytest.mark.parametrize(
    ("pattern", "names"),
    [
        ("*.spv", ["x[1].spv", "x1.spv"]),
        ("x[1].spv", ["x[1].spv"]),
        ("x[0-9].spv", ["x1.spv"]),
        ("v[2]/*.spv", ["y.spv"]),
        ("**/?.spv", ["d/e/z.spv", "v[2]/y.spv"]),
        ("d/**", ["e/z.spv", "s.h/s"]),
        ("d*", ["d/e/z.spv"]),
        ("d/*", ["e/z.spv", "s.h/s"]),
    ],
)
def test_globs(tmp_path, pattern, names):
    files = dict.fromkeys(["x[1].spv", "x1.spv", ".hidden.spv", "v[2]/y.spv", "d/e/z.spv"], ONE)
    write(tmp_path, {**files, "d/s.h": HEADER, "d/notes.txt": b"%1 = OpLabel opens a block"})
    assert cleanly(f"{tmp_path}/{pattern}") == dict.fromkeys(names, ONE)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("blurr.spv", "blurr.spv: no such file or folder; did you mean 'blur.spv'"),
        ("*.nothing", "no file matches"),
        ("", "the path is empty"),
        ("OpCapability Shader\nOpMemoryModel Logical GLSL450", "text, not a path"),
        (7, "not int"),
        ({"a": None}, "a: expected bytes, not NoneType"),
    ],
)
def test_a_source_that_names_nothing_is_refused(tmp_path, monkeypatch, source, message):
    monkeypatch.chdir(write(tmp_path, {"blur.spv": ONE}))
    with pytest.raises(SpirvError, match=message):
        sources.plan(source)


def test_home_is_expanded(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(write(tmp_path, {"d/x.spv": ONE})))
    assert cleanly("~/d") == cleanly("~/d/*") == {"x.spv": ONE}


def test_things_in_hand(tmp_path):
    write(tmp_path, {"x.spv": ONE})
    for source in (ONE, bytearray(ONE), np.frombuffer(ONE, "<u4"), gzip.compress(ONE)):
        assert cleanly(source) == {"<bytes>": ONE}
    assert cleanly(io.BytesIO(ONE)) == {"<file>": ONE}
    with (tmp_path / "x.spv").open("rb") as file:
        assert cleanly(file) == {"x.spv": ONE}
    assert cleanly(tmp_path.glob("*.spv")) == {"x.spv": ONE}
    assert list(cleanly({"b": memoryview(ONE), 1: TWO}).items()) == [("1", TWO), ("b", ONE)]
    assert cleanly([]) == cleanly({}) == {}


def test_links_are_followed_once_and_loops_end(tmp_path):
    root = write(tmp_path, {"root/real/x.spv": ONE, "outside/y.spv": TWO}) / "root"
    links = {"a": "real", "real/up": "..", "real/again": "..", "out": "../outside", "self": "self"}
    for name, target in links.items():
        (root / name).symlink_to(target)
    for source in (root, root / "**/*.spv"):
        assert cleanly(source) == {"out/y.spv": TWO, "real/x.spv": ONE}
    assert cleanly(root / "**") == {"out/y.spv": TWO, "real/x.spv": ONE}


def test_pipes_and_dangling_links_never_hang_a_walk(tmp_path):
    for name in ("pipe", "pipe.spv"):
        os.mkfifo(tmp_path / name)
    for name in ("gone", "gone.spv"):
        (tmp_path / name).symlink_to("nowhere")
    assert Outcome(tmp_path).failures == {
        "gone.spv": "gone.spv: cannot read: No such file or directory",
        "pipe.spv": "pipe.spv: cannot read: it is a pipe, socket or device, not a regular file",
    }
    assert Outcome(tmp_path / "pipe").failures == {"pipe": "pipe: the file is empty"}


def test_a_pipe_that_is_named_is_read():
    reader, writer = os.pipe()
    with os.fdopen(reader), os.fdopen(writer, "wb") as pipe:
        threading.Timer(0.05, lambda: (pipe.write(zipped([("x", ONE)])), pipe.close())).start()
        assert cleanly(f"/dev/fd/{reader}") == {"x": ONE}


def test_what_cannot_be_read_is_reported_and_the_rest_is_kept(tmp_path, monkeypatch):
    write(tmp_path, {"a.spv": ONE, "locked.spv": ONE, "locked.txt": b"", "locked/b.spv": ONE})

    def denying(function):  # permissions mean nothing to root, who runs CI
        def call(path, *arguments):
            if "locked" in str(path).removeprefix(str(tmp_path)):
                raise PermissionError(13, "Permission denied")
            return function(path, *arguments)

        return call

    with monkeypatch.context() as patch:
        patch.setattr(os, "open", denying(os.open))
        patch.setattr(os, "scandir", denying(os.scandir))
        outcome = Outcome(tmp_path)
    assert outcome.modules == {"a.spv": ONE}
    assert outcome.failures == {
        "locked": "locked: cannot list the folder: Permission denied",
        "locked.spv": "locked.spv: cannot read: Permission denied",
    }
    assert outcome.notices == ["locked.txt: passed over, as it cannot be read: Permission denied"]


def test_a_saved_corpus_is_not_entered(tmp_path):
    write(tmp_path, {"x.spv": ONE, "saved/spvnb-store.json": b"{}", "saved/y.spv": TWO})
    for source in (tmp_path, tmp_path / "*"):
        outcome = Outcome(source)
        assert outcome.modules == {"x.spv": ONE}
        assert [notice[:21] for notice in outcome.notices] == ["saved: a saved corpus"]


def test_a_saved_corpus_that_is_named_is_one_step_of_the_plan(tmp_path):
    write(tmp_path, {"x.spv": ONE, "saved/spvnb-store.json": b"{}", "saved/y.spv": TWO})
    outcome = Outcome([tmp_path / "x.spv", tmp_path / "saved"])
    assert outcome.modules == {"x.spv": ONE}
    assert outcome.failures == {"saved": "saved: this is a saved corpus; open it with spvnb.load"}


def test_names_are_valid_unicode(tmp_path):
    write(tmp_path, {os.fsdecode(b"caf\xe9/\xff.spv"): ONE, "é.spv": ONE})
    assert list(cleanly(tmp_path)) == ["caf\\xe9/\\xff.spv", "é.spv"]
    assert list(cleanly({"\ud800": ONE})) == ["\\ud800"]


def test_a_plan_can_be_read_in_pieces_from_another_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(write(tmp_path, {"d/a.spv": ONE, "d/b.spv": TWO}))
    origins = pickle.loads(pickle.dumps(sources.plan("d")))
    monkeypatch.chdir("/")
    assert list(sources.read(origins[1:])) == [sources.Found("b.spv", TWO, False, None)]


def test_local_files_need_neither_fsspec_nor_numba(tmp_path):
    code = (
        "import sys; from spvnb.io import sources as s; "
        "print(len(list(s.read(s.plan(sys.argv[1])))), {'fsspec', 'numba'} & set(sys.modules))"
    )
    command = [sys.executable, "-c", code, write(tmp_path, {"x.spv": ONE})]
    assert subprocess.check_output(command, text=True) == "1 set()\n"


def test_repeated_names_get_numbers():
    assert sources.unique_names(["a", "a", "a#2", "a"]) == ["a", "a#3", "a#2", "a#4"]


@given(st.lists(st.text("a#23", max_size=3)))
def test_unique_names_are_unique_and_keep_each_first_use(names):
    result = sources.unique_names(names)
    assert len(set(result)) == len(names)
    assert all(result[names.index(name)] == name for name in names)
