"""The list of modules and the upload button, given the messages that their scripts send."""

import json

import numpy as np
import pytest
from handmade import binary, op
from hypothesis import given
from hypothesis import strategies as st

import spvnb
from spvnb.widgets import upload
from spvnb.widgets.name_list import NameList
from spvnb.widgets.pages import PAGE

NAMES = [f"{number}.spv" for number in range(100_000)]


@given(st.integers(1, 20_000), st.floats(0, 1))
def test_few_rows_come_unasked_and_among_them_all_around_the_choice(stride, share):
    listed = np.arange(0, len(NAMES), stride)
    row = int(share * (len(listed) - 1))
    names = NameList("Modules", print)
    names.show(NAMES, listed, int(listed[row]))
    pages = names.rows["pages"].items()
    held = {at: name for n, page in pages for at, name in enumerate(page, int(n) * PAGE)}
    assert (names.chosen, names.rows["size"]) == (row, len(listed))
    assert len(held) <= 2 * PAGE
    for near in range(max(row - 30, 0), min(row + 30, len(listed))):
        assert held[near] == NAMES[listed[near]]
    names.close()


def test_a_choice_from_an_earlier_list_is_ignored(screen_of):
    explorer = spvnb.load(dict.fromkeys(["a1", "a2", "b1", "b2"], binary(op("Nop")))).explore()
    names = screen_of(explorer)["modules"]
    earlier = names.rows["serial"]
    explorer.filter(name="b")
    names.on_choose(earlier, 1)
    names.on_choose(names.rows["serial"], 2)
    assert explorer.module.name == "b1"
    names.on_choose(names.rows["serial"], 1)
    assert explorer.module.name == "b2"


def begun(action, files):
    """A button that was told of these files, what it has answered, and their stream."""
    button, answers = upload.Upload("", action), []
    button.send = answers.append
    listing = json.dumps([(name, len(data)) for name, data in files.items()]).encode()
    button.on_begin("new", len(listing), sum(map(len, files.values())))
    return button, answers, listing + b"".join(files.values())


@given(st.dictionaries(st.text(), st.binary(), min_size=1), st.integers(1, 50))
def test_files_arrive_whole_despite_stray_pieces(files, size):
    received = []
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(upload, "PIECE_BYTES", size)
        button, answers, stream = begun(received.append, files)
        while piece := answers[-1].get("piece"):
            start, end = piece
            assert end - start <= size
            for key in ("old", "new", "new"):
                button.on_piece(key, start, [stream[start:end] if key == "new" else b"stray"])
    assert (received, answers[-1]) == ([files], {"key": "new"})
    button.close()


def test_a_failure_to_open_is_told_to_the_browser():
    def fail(files):
        raise MemoryError

    button, answers, stream = begun(fail, {"a.spv": b"data"})
    with pytest.raises(MemoryError):
        button.on_piece("new", 0, [stream])
    assert answers[-1]["problem"] == "The files could not be opened: MemoryError()"
