"""Rebuild corpora/modules and corpora/flawed from corpora/sources, with the compilers on PATH.

    python scripts/build_corpora.py [--output FOLDER] [PATTERN...]

A pattern such as 'glsl*/pbr.*' picks modules by name. The same compilers give the same bytes, and
no path of the machine stays in a binary. A module is written only once spirv-val accepts it.
"""

import argparse
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from fnmatch import fnmatch
from functools import partial
from pathlib import Path

import spvnb
from spvnb.transform.embedding import without_folder

CORPORA = Path(__file__).resolve().parents[1] / "corpora"
VULKAN_FOR_SPIRV = {
    "1.0": "vulkan1.0",
    "1.1": "vulkan1.1",
    "1.2": "vulkan1.1",
    "1.3": "vulkan1.1",
    "1.4": "vulkan1.1",
    "1.5": "vulkan1.2",
    "1.6": "vulkan1.3",
}

Compiler = Callable[[Path], bytes]


class BuildError(Exception):
    """A tool is missing, or refused its input."""


def run(*command: str | Path, data: bytes = b"", folder: Path | None = None) -> bytes:
    """The standard output of a command that must succeed."""
    try:
        done = subprocess.run(command, input=data, cwd=folder, capture_output=True, check=False)
    except FileNotFoundError:
        raise BuildError(f"{command[0]} is not on PATH: see corpora/README.md") from None
    if done.returncode:
        raise BuildError(f"{command[0]}: {(done.stdout + done.stderr).decode(errors='replace')}")
    return done.stdout


def setting(source: Path, name: str, default: str = "") -> str:
    """The value of a `// name: value` line in a source."""
    found = re.search(rf"^// {name}: (\S+)$", source.read_text(encoding="utf-8"), re.MULTILINE)
    return found[1] if found else default


def glslang(source: Path, *, flags: tuple[str, ...] = (), spirv: str = "1.0") -> bytes:
    version = setting(source, "spirv", spirv)
    target = ["--target-env", VULKAN_FOR_SPIRV[version], "--target-env", f"spirv{version}"]
    with tempfile.TemporaryDirectory() as scratch:
        # -gVS records the command line, so even the output's path must be relative.
        shutil.copy(source, scratch)
        run("glslang", *target, *flags, source.name, "-o", "module.spv", folder=Path(scratch))
        module = spvnb.read(Path(scratch, "module.spv"))
        return without_folder(module._batch, str(Path(scratch).resolve())).to_bytes(0)


def clang(source: Path, *, level: str) -> bytes:
    target = ("-target", "spir64", "-cl-std=CL1.2", "-Xclang", "-no-opaque-pointers")
    output = ("-c", "-emit-llvm", "-fno-discard-value-names", "-o", "-")
    bitcode = run("clang-15", *target, level, *output, source.name, folder=source.parent)
    # For later versions the translator repeats NoSignedWrap decorations, which is invalid.
    return run("llvm-spirv-15", "--spirv-max-version=1.2", "-", "-o", "-", data=bitcode)


def slang(source: Path) -> bytes:
    """At the level of optimisation that slangc has by default."""
    try:
        return spvnb.compile(source, compiler="slang", debug=False, flags="-O1").to_bytes()
    except spvnb.SpirvError as error:
        raise BuildError(f"slang: {error}") from None


def optimised(compiler: Compiler) -> Compiler:
    command = ("spirv-opt", "-O", "-", "-o", "-")
    return lambda source: run(*command, data=compiler(source))


def recipes(source: Path) -> Iterator[tuple[str, Compiler]]:
    """The folders that a source is built into, each with its compiler."""
    language = source.parent.name
    if language == "teaching":
        # From SPIR-V 1.1 on, glslang leaves the embedded text as it is, so its lines match OpLine.
        compiler = partial(glslang, flags=("-g",), spirv="1.3")
        yield "teaching", compiler
        yield "teaching-opt", optimised(compiler)
    elif language == "flawed":
        yield "flawed", partial(glslang, flags=("-g",), spirv="1.3")
    elif language in ("glsl", "hlsl"):
        flags = ("-D", "-e", "main") if language == "hlsl" else ()
        compiler = partial(glslang, flags=flags)
        yield language, compiler
        yield f"{language}-opt", optimised(compiler)
        if debug := setting(source, "debug"):
            yield f"{language}-debug", partial(glslang, flags=(*flags, debug))
    elif language == "opencl":
        yield "opencl", partial(clang, level="-O0")
        yield "opencl-opt", partial(clang, level="-O2")
    if language in ("hlsl", "slang"):
        yield "slang", slang


def main() -> int:
    parser = argparse.ArgumentParser(description="Rebuild the example modules.")
    parser.add_argument("patterns", nargs="*", default=["*"], help="such as 'glsl*/pbr.*'")
    parser.add_argument("--output", type=Path, help="write all the folders here")
    arguments = parser.parse_args()
    built = failed = 0
    for source in sorted(CORPORA.glob("sources/*/*")):
        for folder, compiler in recipes(source):
            name = f"{folder}/{source.name.removesuffix('.hlsl').removesuffix('.slang')}.spv"
            if not any(fnmatch(name, pattern) for pattern in arguments.patterns):
                continue
            try:
                binary = compiler(source)
                run("spirv-val", "-", data=binary)
            except BuildError as error:
                print(f"{name}: {error}", file=sys.stderr)
                failed += 1
                continue
            # Whatever is in modules/ becomes part of spvnb.examples().
            output = arguments.output or (CORPORA if folder == "flawed" else CORPORA / "modules")
            (output / folder).mkdir(parents=True, exist_ok=True)
            (output / name).write_bytes(binary)
            built += 1
    print(f"{built} built, {failed} failed")
    return 1 if failed or not built else 0


if __name__ == "__main__":
    sys.exit(main())
