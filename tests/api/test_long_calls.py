"""A call over a whole corpus shows a bar while it works, and Ctrl-C stops the work."""

import signal
import threading
from functools import partial

import pytest
import tqdm.auto
from helpers.likeness import binaries

import spvnb
from spvnb.api.tables import TABLES
from spvnb.cli.report_contents import report
from spvnb.support import parallel, progress
from spvnb.text.disassembler import batches
from spvnb.transform import packing

IN_HAND = 3  # One thread is given at most this many items before a result is waited for.
CALLS = {
    "Building loops": lambda corpus, _: corpus.loops,
    "Computing": lambda corpus, _: corpus.stats.opcodes(),
    "Compressing": lambda corpus, _: corpus.compression(codecs=["zlib-1"]),
    "Counting": lambda corpus, _: spvnb.compare(corpus, corpus),
    "Drawing": lambda corpus, _: report(corpus, "title", "folder"),
    "Fingerprinting": lambda corpus, _: corpus.duplicates("fingerprint"),
    "Linking": lambda corpus, _: corpus.families(),
    "Mapping": lambda corpus, _: corpus.map(repr),
    "Reflecting": lambda corpus, _: corpus.reflect(),
    "Remapping": lambda corpus, _: corpus.remap(),
    "Disassembling": lambda corpus, _: corpus.disassemble(),
    "Saving": lambda corpus, folder: corpus.save(folder),
    "Selecting": lambda corpus, _: corpus.unique(),
    "Writing": lambda corpus, folder: corpus.export(folder),
}


@pytest.fixture
def corpus(examples):
    """Each module is a batch of its own."""
    teaching = [each for each in binaries(examples) if each[0].startswith("teaching/")]
    return spvnb.concat([spvnb.read(dict([each])) for each in teaching])


@pytest.fixture
def bars(monkeypatch):
    """The labels of the bars that are shown, as if every call were long and watched."""
    labels = []

    def bar(items, label, *_, **__):
        labels.append(label)
        return items

    monkeypatch.setattr(tqdm.auto, "tqdm", bar)
    monkeypatch.setattr(progress, "is_watched", lambda: True)
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)
    return labels


@pytest.mark.parametrize("label", CALLS)
def test_a_long_call_shows_a_bar(label, corpus, bars, tmp_path):
    CALLS[label](corpus, tmp_path)
    assert label in bars


def test_a_load_that_is_told_to_be_quiet_shows_none(corpus, bars):
    spvnb.load(dict(reversed(binaries(corpus))), progress=False)
    assert bars == []


def interrupted(call, monkeypatch, owner, name):
    """How often a function ran, in all, if Ctrl-C came in its first run."""
    original, runs, noticed = getattr(owner, name), [], threading.Event()

    def counted(*arguments):
        runs.append(None)
        if len(runs) == 1:
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        noticed.wait(5)
        return original(*arguments)

    monkeypatch.setenv("SPVNB_THREADS", "1")
    monkeypatch.setattr(owner, name, counted, raising=False)
    # A shell starts a background job with SIGINT ignored.
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            call()
    finally:
        noticed.set()
        signal.signal(signal.SIGINT, handler)
    parallel.map_threads(abs, [1, 2])  # The one thread gets to these after all that was left.
    return len(runs)


def test_ctrl_c_stops_a_table_and_leaves_the_corpus_usable(corpus, monkeypatch):
    assert interrupted(lambda: corpus.loops, monkeypatch, TABLES["loops"], "_build") <= IN_HAND
    assert corpus.loops.equals(corpus.select(corpus.modules.index).loops)


@pytest.mark.parametrize("step", ["_of_batch", "_of_module"])
def test_ctrl_c_stops_disassembling(corpus, monkeypatch, step):
    disassemble = partial(corpus.disassemble, offsets=step == "_of_module")
    assert interrupted(disassemble, monkeypatch, batches, step) <= IN_HAND


def test_ctrl_c_stops_an_export_and_leaves_no_file(corpus, monkeypatch, tmp_path):
    export = partial(corpus.export, tmp_path, tables="loops")
    assert interrupted(export, monkeypatch, TABLES["loops"], "_build") <= IN_HAND
    assert not list(tmp_path.iterdir())


def test_ctrl_c_stops_compression_within_a_stream(corpus, monkeypatch):
    monkeypatch.setattr(packing, "_STEP_BYTES", 1000)
    monkeypatch.setattr(packing, "next", next, raising=False)
    assert interrupted(corpus.compression, monkeypatch, packing, "next") <= IN_HAND


@pytest.mark.parametrize("together", [True, False])
def test_the_steps_of_compression_change_no_size(corpus, monkeypatch, together):
    whole = corpus.compression(together=together).table
    monkeypatch.setattr(packing, "_STEP_BYTES", 1000)
    assert corpus.compression(together=together).table.equals(whole)
