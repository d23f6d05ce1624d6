"""Loading a Fossilize archive, against twice zlib's time on it plus a load from memory.

It is loaded with no pipelines, and then with one for each module, which are also parsed and used.
"""

import json
import sys
import tempfile
import zlib
from functools import partial
from pathlib import Path

from harness import corpus_argument, median_seconds, seconds

import spvnb

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from helpers import packing

TOTAL_BYTES = 48_000_000
# About as much fixed-function state as a real graphics pipeline has: 1.8 kB of JSON in all.
STATE = {
    f"state{group}": {
        f"{zlib.crc32(b'%d' % field):x}Enable": field % 3 for field in range(group, 80, 8)
    }
    for group in range(8)
}


def main():
    binaries = [data for data in corpus_argument(__doc__).values() if len(data) % 4 == 0]
    bodies = [packing.varints(packing.words_of(data[12:])) for data in binaries]
    modules, entries = {}, []
    for copy in range(-(-TOTAL_BYTES // sum(map(len, binaries)))):
        for data, body in zip(binaries, bodies, strict=True):
            key = zlib.crc32(b"%d" % len(entries)) << 32 | len(entries)  # unordered, like hashes
            head = data[:8] + copy.to_bytes(2, "little") + data[10:12]
            modules[f"{key:016x}"] = module = head + data[12:]
            packed = packing.varints(packing.words_of(head)) + body
            entries.append(packing.foz_entry(4, key, packing.module_payload(key, module, packed)))
    links = [packing.foz_link(1, number) for number in range(len(entries))]
    keys = [int(key, 16) for key in modules]
    pipelines = [
        packing.foz_pipeline(
            6,
            key,
            packing.foz_stage(1, keys[number // 4]),
            packing.foz_stage(16, key, {99: bytes([number % 5] * 4)} if number % 2 else None),
            **STATE,
        )
        for number, key in enumerate(keys)
    ]
    streams = [entry[56:] for entry in entries]

    def inflate():
        for stream in streams:
            zlib.decompress(stream)

    with tempfile.TemporaryDirectory() as folder:
        plain, whole = Path(folder, "modules.foz"), Path(folder, "cache.foz")
        plain.write_bytes(
            packing.foz(packing.foz_application(applicationName="A"), *links, *entries)
        )
        whole.write_bytes(plain.read_bytes() + b"".join(pipelines))
        corpus = spvnb.load(whole)
        assert len(corpus) == len(modules)
        loads = [partial(spvnb.load, source) for source in (plain, whole, modules)]
        ours, with_pipelines, from_memory, inflating = median_seconds(*loads, inflate, rounds=7)
    print(
        f".foz of {len(modules):,} modules: {ours:.3f} s, zlib {inflating:.3f} s, from memory "
        f"{from_memory:.3f} s: {ours / (2 * inflating + from_memory):.2f} of the time allowed"
    )
    print(f"with {len(pipelines):,} pipelines too: {with_pipelines / ours:.2f} times as long")

    def parse():
        for entry in pipelines:
            json.loads(zlib.decompress(entry[56:]))

    table, peer = seconds(lambda: corpus.pipelines), seconds(parse)
    print(f"pipelines: {table:.3f} s, {table / peer:.2f} times as long as zlib and json alone")
    print(f"as_used: {seconds(corpus.as_used) / ours:.2f} times as long as the load")


if __name__ == "__main__":
    main()
