"""A stand-in for spirv-opt that misbehaves on request. `install` puts it first on PATH.

Its passes each delete every instruction of one opcode. `--drop-nops` misbehaves on a module
that has one of the names below. Each run is a line of `runs`, and each that hangs one of `hung`.
"""

import os
import signal
import sys
import time
from array import array
from pathlib import Path

PASSES = {"idle": None, "drop-nops": 0, "drop-source": 3}
GROUP = ["idle", "drop-nops", "idle", "idle", "drop-source", "idle"]


def install(folder, monkeypatch):
    (folder / "spirv-opt").write_text(f"#!{sys.executable} -IS\n{Path(__file__).read_text()}")
    (folder / "spirv-opt").chmod(0o755)
    monkeypatch.setenv("PATH", str(folder), prepend=os.pathsep)


def note(file, line):
    with Path(__file__).with_name(file).open("a") as notes:
        print(line, file=notes)


def without(opcode, data):
    words = array("I", data)
    kept, at = words[:5], 5
    while at < len(words):
        end = at + (words[at] >> 16)
        if words[at] & 0xFFFF != opcode:
            kept += words[at:end]
        at = end
    return kept.tobytes()


def misbehave(data):
    if b"please crash" in data:
        os.kill(os.getpid(), signal.SIGKILL)
    if b"please refuse" in data:
        sys.exit("error: line 0: <b>no</b>")
    if b"please hang" in data:
        note("hung", os.getpid())
        time.sleep(60)
    if b"please babble" in data:
        print("not a module")
        sys.exit()


def main():
    flags, passes = sys.argv[4:], []
    note("runs", " ".join(flags))
    for flag in flags:
        if flag == "-O":
            passes += GROUP
        elif flag[2:] in PASSES:
            passes.append(flag[2:])
        elif flag == "--help":
            return print("".join(f"  --{name}\n" for name in PASSES))
        elif flag not in ("--print-all", "--skip-validation"):
            sys.exit(f"error: line 0: Unknown flag '{flag}'. Use --help for a list of valid flags")
    data = sys.stdin.buffer.read()
    for name in passes:
        if "--print-all" in flags:
            print(f"; IR before pass {name}\n{data.hex()}", file=sys.stderr, flush=True)
        if name == "drop-nops":
            misbehave(data)
        data = without(PASSES[name], data)
    if "--print-all" in flags:
        print(f"; IR after last pass\n{data.hex()}", file=sys.stderr)
    return sys.stdout.buffer.write(data)


if __name__ == "__main__":
    main()
