"""The compilers that are programs on PATH: glslang, glslc and dxc."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from spvnb.support import toolchain
from spvnb.text.compilers.job import OUTPUT, Job, Outcome, UnsupportedError

_GLSLANG_MESSAGE = re.compile(
    r"(?P<level>ERROR|WARNING): (?:(?P<file>.+?):(?P<line>\d+): )?(?P<text>.*)"
)
_GLSLC_MESSAGE = re.compile(
    r"(?P<file>.+?)(?::(?P<line>\d+))?: (?P<level>error|warning): (?P<text>.*)"
)
_NOISE = re.compile(r"'' : compilation terminated|\d+ compilation errors")
_DXC_MESSAGE = re.compile(
    r"(?:(?P<file>\S.*?):(?P<line>\d+):(?P<column>\d+): )?"
    r"(?:fatal )?(?P<level>error|warning): (?P<text>.*)"
)
# The stages of ray tracing have no profile of their own, and are compiled as a library.
_DXC_PROFILES = {
    "vert": "vs",
    "tesc": "hs",
    "tese": "ds",
    "geom": "gs",
    "frag": "ps",
    "comp": "cs",
    "task": "as",
    "mesh": "ms",
}
_SHADER_MODEL = "6_5"  # the first that has every stage
_DXC_TARGETS = {
    ("vulkan1.0", "1.0"): "vulkan1.0",
    ("vulkan1.1", "1.3"): "vulkan1.1",
    ("vulkan1.1", "1.4"): "vulkan1.1spirv1.4",
    ("vulkan1.2", "1.5"): "vulkan1.2",
    ("vulkan1.3", "1.6"): "vulkan1.3",
    ("vulkan1.4", "1.6"): "vulkan1.3",
}


class Complaint(NamedTuple):
    """One line of what glslang said, whichever program it ran in."""

    is_error: bool
    file: str | None
    line: int
    text: str


def find_glslang() -> str | None:
    """Older packages have glslang only under its former name."""
    return next(filter(toolchain.find, ("glslang", "glslangValidator")), None)


def glslang(job: Job, folder: Path) -> Outcome:
    client, version = job.target()
    arguments = ["-S", job.stage, "--target-env", client, "--target-env", f"spirv{version}"]
    if job.language == "hlsl":
        arguments += ["-D", "-e", job.entry_point]
    elif job.entry_point != "main":
        arguments += ["-e", job.entry_point, "--source-entrypoint", "main"]
    if job.debug:
        arguments.append("-gVS" if job.debug == "nonsemantic" else "-g")
    outcome = _run(find_glslang() or "glslang", [*arguments, *_optimization(job)], job, folder)
    if job.optimize and "unknown -O option" in outcome.output:  # an older glslang has only -Os
        outcome = glslang(replace(job, optimize=False), folder)
        if outcome.binary and not outcome.errors:
            outcome.binary = toolchain.run(
                "spirv-opt", ["-O", "-", "-o", "-"], outcome.binary
            ).stdout
        return outcome
    return with_complaints(outcome, job, _complaints(outcome.output))


def glslc(job: Job, folder: Path) -> Outcome:
    if job.debug == "nonsemantic":
        raise UnsupportedError("glslc cannot write non-semantic debug information; use glslang")
    if job.language == "glsl" and job.entry_point != "main":
        raise UnsupportedError("glslc cannot rename the entry point of GLSL; use glslang")
    client, version = job.target()
    arguments = ["-x", job.language, f"-fshader-stage={job.stage}"]
    arguments += [f"--target-env={client}", f"--target-spv=spv{version}"]
    arguments += [f"-fentry-point={job.entry_point}", *["-g"] * bool(job.debug)]
    outcome = _run("glslc", [*arguments, *_optimization(job)], job, folder)
    return with_complaints(outcome, job, _complaints(outcome.output))


def dxc(job: Job, folder: Path) -> Outcome:
    if job.target() not in _DXC_TARGETS:
        raise UnsupportedError(f"dxc cannot compile for {job.target_env}; use glslang")
    if job.optimize == "size":
        raise UnsupportedError("dxc cannot optimize for size; use glslang")
    arguments = ["-spirv", f"-fspv-target-env={_DXC_TARGETS[job.target()]}"]
    arguments += ["-T", f"{_DXC_PROFILES.get(job.stage, 'lib')}_{_SHADER_MODEL}"]
    arguments += ["-E", job.entry_point, "-O3" if job.optimize else "-O0"]
    if job.debug:
        arguments.append(f"-fspv-debug={'line' if job.debug is True else 'vulkan-with-source'}")
    outcome = _run("dxc", arguments, job, folder, output_flag="-Fo")
    if "SPIR-V CodeGen not available" in outcome.output:
        raise UnsupportedError("the dxc on PATH was built without SPIR-V; the Vulkan SDK's has it")
    for found in filter(None, map(_DXC_MESSAGE.match, outcome.output.splitlines())):
        text = job.no_entry_point() if "missing entry point" in found["text"] else found["text"]
        place = int(found["line"] or 0), int(found["column"] or 0)
        messages = outcome.errors if found["level"] == "error" else outcome.warnings
        messages.append(job.message(text, found["file"], *place))
    return outcome


def with_complaints(outcome: Outcome, job: Job, complaints: Iterable[Complaint]) -> Outcome:
    """The outcome with glslang's errors and warnings, less those that only follow from others."""
    for is_error, file, line, text in dict.fromkeys(complaints):
        if _NOISE.match(text):
            continue
        text = " ".join(text.split()).removeprefix("'' : ").replace("' : ", "': ", 1)
        if "Entry point not found" in text:  # only a warning, after which the module is empty
            text, is_error = job.no_entry_point(), True
        if "Missing entry point" in text and outcome.errors:  # a consequence of the first error
            continue
        if text.startswith("#version") and b"#version" not in job.source:
            text = "GLSL must start with a line such as `#version 450`"
        (outcome.errors if is_error else outcome.warnings).append(job.message(text, file, line))
    return outcome


def _complaints(output: str) -> Iterator[Complaint]:
    for line in output.splitlines():
        if found := _GLSLANG_MESSAGE.match(line) or _GLSLC_MESSAGE.match(line):
            is_error = found["level"].lower() == "error"
            yield Complaint(is_error, found["file"], int(found["line"] or 0), found["text"])


def _optimization(job: Job) -> list[str]:
    return ["-Os" if job.optimize == "size" else "-O"] if job.optimize else []


def _run(
    program: str, arguments: list[str], job: Job, folder: Path, output_flag: str = "-o"
) -> Outcome:
    command = [*arguments, *job.preprocessor_arguments(), *job.flags, job.file, output_flag, OUTPUT]
    done = toolchain.run(program, command, check=False, cwd=folder)
    binary = (folder / OUTPUT).read_bytes() if (folder / OUTPUT).exists() else b""
    output = (done.stdout + done.stderr).decode(errors="replace").replace(str(folder), ".")
    return Outcome(program, binary, done.returncode, output)
