"""Feed damaged containers and text forms to the sources layer.

Each case must end quickly, without an exception, and give only well-formed items. Cases that do
not are written to a temporary folder, and the exit status is 1.
"""

import argparse
import random
import sys
import tarfile
import tempfile
import time
import traceback
import zipfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from helpers import packing
from helpers.packing import ONE, TWO

from spvnb.binary.diagnosis import mangling
from spvnb.io import sources

SLOW_SECONDS = 2
SNIPPETS = [b"\xff" * 4, bytes(4), b"\xff" * 8, b"-1", b"9" * 5000, b"1e999", b"null", b"[]", b"{"]
SNIPPETS += [b'"', b"\\ud800", b"/*", b"\n#if 0\n", b"\xc3", b"PK\3\4", b"PK\7\b", ONE[:4], b"0_"]


def mutate(data, chance):
    data = bytearray(data)
    for _ in range(chance.choice([1, 1, 2, 5])):
        # Headers and indexes lie at the ends.
        reach = min(len(data), chance.choice([64, 200, 600, len(data)]))
        at = chance.randint(0, reach)
        at = at if chance.random() < 0.7 else len(data) - at
        match chance.randrange(6):
            case 0:
                del data[at:]
            case 1:
                del data[at : at + chance.randint(1, 16)]
            case 2:
                data[at:at] = chance.choice(SNIPPETS)
            case 3:
                snippet = chance.choice(SNIPPETS)
                data[at : at + len(snippet)] = snippet
            case _:
                data[at : at + 1] = bytes([chance.choice([chance.randrange(256), *b"0179x"])])
    return bytes(data)


def with_tar_checksums(data):
    """Mend the headers' checksums, so that damage gets past them."""
    data = bytearray(data)
    for at in range(0, len(data) - 511, 512):
        if data[at + 257 : at + 262] == b"ustar":
            data[at + 148 : at + 156] = b" " * 8
            data[at + 148 : at + 155] = b"%06o\0" % sum(data[at : at + 512])
    return bytes(data)


def foz_case(chance):
    """Damage inside a payload, which CRC and zlib would otherwise catch first."""
    link = {"application": f"{1:016x}", "tag": 4, "hash": f"{1:016x}"}
    payloads = [
        (0, packing.foz_json(applicationInfo={"applicationName": "A", "engineName": "E"})),
        (0, packing.foz_json(applicationInfo={"applicationName": "B"})),
        (8, packing.foz_json(link=link)),
        (4, packing.module_payload(1, TWO)),
        (4, packing.module_payload(2, TWO).replace(b',"flags":0', b"")),
        (4, packing.foz_json(shaderModules={"3": {"codeSize": 6, "code": "AwIjBwAA"}})),
    ]
    entries = [
        packing.foz_entry(
            tag,
            key,
            mutate(payload, chance) if chance.random() < 0.4 else payload,
            deflate=chance.random() < 0.5,
            crc=0,
        )
        for key, (tag, payload) in enumerate(payloads)
    ]
    return packing.foz(*entries)


def seeds():
    members = [("é/" * 60 + "a.spv", ONE), ("b.spvasm", b"OpNop"), ("c", TWO)]
    methods = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA)
    words = ", ".join(map(hex, packing.words_of(TWO)))
    tar = packing.tarred([*members, ("l.spv", (tarfile.SYMTYPE, "c"))])
    return [
        *[tar] * 4,
        *(pack(data) for pack in packing.COMPRESSORS.values() for data in (ONE, tar)),
        *(packing.zipped(members, method) for method in methods),
        packing.zipped(members, streamed=True),
        packing.zipped(members, zip64=True),
        f"#if 0\n{{}}\n#endif\n// x\nconst uint32_t s[] = {{{words}}};".encode(),
        str(list(TWO)).encode(),
        TWO.hex("\n", -30).encode(),
        b"0000000 " + TWO.hex(" ", -2).encode(),
        b"\x7fELF" + ONE + packing.swapped(TWO),
        ONE + TWO,
    ]


def case(samples, chance):
    if chance.random() < 0.3:
        data = foz_case(chance)
        data = mutate(data, chance) if chance.random() < 0.5 else data
    else:
        data = with_tar_checksums(mutate(chance.choice(samples), chance))
    if chance.random() < 0.15:
        data = packing.zipped([("inner.spv", data)])
    return data


def check(data, carve):
    start = time.process_time()
    items = list(sources.read(sources.plan(data, carve=carve)))
    assert time.process_time() - start < SLOW_SECONDS, "too slow"
    assert items, "a named file gave neither a module nor a word of why"
    for item in items:
        item[0].encode()  # names and messages go to Parquet and terminals
        if isinstance(item, sources.Failure):
            str(item.error).encode()
        elif isinstance(item, sources.Found):
            "".join(filter(None, (item.columns or {}).values())).encode()
            mangling(item.data)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    chance, samples = random.Random(arguments.seed), seeds()
    packing.Outcome(packing.foz(packing.foz_module(1, ONE)))  # compiles the kernel
    faults, count = set(), 0
    deadline = time.monotonic() + arguments.seconds
    while time.monotonic() < deadline:
        data, carve = case(samples, chance), chance.random() < 0.3
        count += 1
        try:
            check(data, carve)
        except Exception as error:
            frame = traceback.extract_tb(error.__traceback__)[-1]
            if (kind := (type(error), frame.filename, frame.lineno)) not in faults:
                faults.add(kind)
                with tempfile.NamedTemporaryFile(prefix="spvnb-fuzz-", delete=False) as file:
                    file.write(data)
                print(f"{file.name} (carve={carve})\n{traceback.format_exc(limit=-3)}")
    print(f"{count:,} cases, {len(faults)} kinds of fault")
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main())
