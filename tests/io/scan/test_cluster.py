"""A scan on worker processes: they read their own files, follow the grammar, and may die."""

import json
import os
import shutil
import signal
import struct
from pathlib import Path

import pytest
from distributed import Client, LocalCluster
from helpers.likeness import assert_same, binaries
from helpers.packing import ONE, tarred, write
from pandas.testing import assert_frame_equal

import spvnb


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    http = {"scheduler_kwargs": {"dashboard_address": "127.0.0.1:0", "dashboard": False}}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **options, **http) as cluster,
        Client(cluster) as client,
    ):
        yield client


@pytest.fixture(scope="module")
def folder(examples, tmp_path_factory):
    modules = binaries(examples)
    files = {**dict(modules[::2]), "rest.tar": tarred(modules[::-2])}
    return write(tmp_path_factory.mktemp("cluster"), files)


def test_workers_do_the_work(client, folder, tmp_path):
    scan, corpus = spvnb.scan(folder, partition_bytes=100_000), spvnb.load(folder)
    assert set(scan.map(lambda _: os.getpid())) <= set(client.run(os.getpid).values())
    assert_frame_equal(scan.instructions.compute(), corpus.instructions)
    scan.save(tmp_path)
    assert_same(spvnb.scan(tmp_path), corpus)


def test_workers_use_the_callers_grammar(client, need, tmp_path, monkeypatch):
    shutil.copytree(Path(need("spirv-dis")).resolve().parents[1] / "include/spirv", tmp_path / "h")
    core = tmp_path / "h/unified1/spirv.core.grammar.json"
    grammar = json.loads(core.read_bytes())
    grammar["instructions"].append({"opname": "OpFuture", "opcode": 60000})
    core.write_text(json.dumps(grammar))
    monkeypatch.setenv("SPVNB_HEADERS", "")  # so that it is put back
    spvnb.use_headers(tmp_path / "h")
    scan = spvnb.scan({"new.spv": ONE[:20] + struct.pack("<I", 1 << 16 | 60000)})
    spvnb.use_headers(None)
    assert scan.stats.opcodes().opcode.tolist() == ["OpFuture"]
    assert scan.instructions.compute().opcode.tolist() == ["OpFuture"]


def test_a_worker_killed_mid_run_changes_no_count(client, folder, tmp_path, monkeypatch):
    scan, workers = spvnb.scan(folder, partition_bytes=50_000), client.run(os.getpid)
    victim, proof = scan.modules.index[len(scan) // 2], tmp_path / "killed"
    reduce = scan._reduce

    def fatal(work):
        def work_or_die(batch, extras):
            if victim in batch.names and not proof.exists():
                proof.write_text(str(os.getpid()))
                os.kill(os.getpid(), signal.SIGKILL)
            return work(batch, extras)

        return work_or_die

    monkeypatch.setattr(scan, "_reduce", lambda work, merge: reduce(fatal(work), merge))
    assert_frame_equal(
        scan.stats.opcodes(by="folder"), spvnb.load(folder).stats.opcodes(by="folder")
    )
    assert int(proof.read_text()) in workers.values()
