"""Loading a Fossilize archive, against twice zlib's time on it plus a load from memory."""

import sys
import tempfile
import zlib
from pathlib import Path

from harness import corpus_argument, median_seconds

import spvnb

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from helpers import packing

TOTAL_BYTES = 48_000_000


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
    streams = [entry[56:] for entry in entries]
    links = [packing.foz_link(1, number) for number in range(len(entries))]

    def inflate():
        for stream in streams:
            zlib.decompress(stream)

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "cache.foz")
        path.write_bytes(
            packing.foz(packing.foz_application(applicationName="A"), *links, *entries)
        )
        assert len(spvnb.load(path)) == len(modules)
        jobs = (lambda: spvnb.load(path), inflate, lambda: spvnb.load(modules))
        ours, inflating, from_memory = median_seconds(*jobs, rounds=7)
    print(
        f".foz of {len(modules):,} modules: {ours:.3f} s, zlib {inflating:.3f} s, from memory "
        f"{from_memory:.3f} s: {ours / (2 * inflating + from_memory):.2f} of the time allowed"
    )


if __name__ == "__main__":
    main()
