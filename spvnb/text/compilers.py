"""GLSL and HLSL to SPIR-V, by glslang or glslc.

The compiler runs in a scratch folder on a file with a plain name, so the folder's path is in
neither the module nor a message, and the same source gives the same words.
"""

import re
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from spvnb.binary.diagnosis import wide_text
from spvnb.support import toolchain
from spvnb.support.errors import NotInstalledError, SpirvError, did_you_mean

# A stage's file suffix, and its other names: SPIR-V's, glslc's and Direct3D's.
_STAGES = {
    "vert": "vertex vs",
    "tesc": "tessellationcontrol tesscontrol hull hs",
    "tese": "tessellationevaluation tesseval domain ds",
    "geom": "geometry gs",
    "frag": "fragment pixel ps",
    "comp": "compute glcompute cs",
    "task": "taskext amplification",
    "mesh": "meshext",
    "rgen": "raygeneration raygenerationkhr raygen",
    "rint": "intersection intersectionkhr",
    "rahit": "anyhit anyhitkhr",
    "rchit": "closesthit closesthitkhr",
    "rmiss": "miss misskhr",
    "rcall": "callable callablekhr",
}
STAGE_SUFFIXES = list(_STAGES)
_NEED_SPIRV_1_4 = STAGE_SUFFIXES[STAGE_SUFFIXES.index("task") :]
_TARGETS = {
    "vulkan1.0": ("vulkan1.0", "1.0"),
    "vulkan1.1": ("vulkan1.1", "1.3"),
    "vulkan1.1spv1.4": ("vulkan1.1", "1.4"),
    "vulkan1.2": ("vulkan1.2", "1.5"),
    "vulkan1.3": ("vulkan1.3", "1.6"),
    "vulkan1.4": ("vulkan1.4", "1.6"),
    "opengl4.5": ("opengl", "1.0"),
    "spv1.0": ("vulkan1.0", "1.0"),
    **{f"spv1.{minor}": ("vulkan1.1", f"1.{minor}") for minor in (1, 2, 3, 4)},
    "spv1.5": ("vulkan1.2", "1.5"),
    "spv1.6": ("vulkan1.3", "1.6"),
}
_PROGRAMS = {"glslang": ("glslang", "glslangValidator"), "glslc": ("glslc",)}
_OUTPUT = "compiled.spv"
_GLSLANG_MESSAGE = re.compile(
    r"(?P<level>ERROR|WARNING): (?:(?P<file>.+?):(?P<line>\d+): )?(?P<text>.*)"
)
_GLSLC_MESSAGE = re.compile(
    r"(?P<file>.+?)(?::(?P<line>\d+))?: (?P<level>error|warning): (?P<text>.*)"
)
_NOISE = re.compile(r"'' : compilation terminated|\d+ compilation errors")


@dataclass(frozen=True)
class Job:
    name: str
    source: bytes
    stage: str
    language: str
    entry_point: str
    target_env: str | None
    defines: Mapping[str, object]
    optimize: bool | str
    debug: bool | str
    include_folders: Sequence[Path]
    flags: Sequence[str]


class CompileError(SpirvError):
    """The compiler's first complaint. `problems` has them all, and `str()` lists them."""

    problems: Sequence[SpirvError] = ()

    def __str__(self) -> str:
        return "\n".join(map(str, self.problems)) or super().__str__()


def stage_suffix(stage: str) -> str:
    """Such as "frag", for "frag", "Fragment", "pixel" or "ps_5_0"."""
    suffixes = {
        name: suffix for suffix, names in _STAGES.items() for name in (suffix, *names.split())
    }
    key = re.sub(r"_\d_\d$|[\s_.-]", "", stage.lower())
    if key not in suffixes:
        hint = did_you_mean(key, suffixes) or f"; choose from {', '.join(_STAGES)}"
        raise SpirvError(f"there is no stage {stage!r}{hint}")
    return suffixes[key]


def run_compiler(job: Job, compiler: str | None) -> tuple[bytes, list[SpirvError], str]:
    """The binary, the compiler's warnings, and the scratch folder that it ran in."""
    _check_choice("language", job.language, ["glsl", "hlsl"])
    _check_choice("optimize", job.optimize, [False, True, "size"])
    _check_choice("debug", job.debug, [False, True, "nonsemantic"])
    _check_choice("target_env", job.target_env, [None, *_TARGETS])
    _check_choice("compiler", compiler, [None, *_PROGRAMS])
    if kind := wide_text(job.source):
        raise SpirvError(f"this is {kind}", source=job.name)
    program = _program(compiler)
    file = job.name.rpartition("/")[2]
    if not re.fullmatch(rf"\w[\w.-]{{0,99}}\.({job.stage}|{job.language})", file, re.ASCII):
        file = f"shader.{job.stage}"
    arguments = _glslc_arguments(job) if program == "glslc" else _glslang_arguments(job)
    arguments += [_define(name, value) for name, value in job.defines.items()]
    arguments += [f"-I{folder}" for folder in job.include_folders]
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch).resolve()
        (folder / file).write_bytes(job.source)
        command = [*arguments, *job.flags, file, "-o", _OUTPUT]
        done = toolchain.run(program, command, check=False, cwd=folder)
        binary = (folder / _OUTPUT).read_bytes() if (folder / _OUTPUT).exists() else b""
    output = (done.stdout + done.stderr).decode(errors="replace").replace(str(folder), ".")
    if job.optimize and "unknown -O option" in output:  # an older glslang has only -Os
        binary, warnings, recorded = run_compiler(replace(job, optimize=False), compiler)
        return toolchain.run("spirv-opt", ["-O", "-", "-o", "-"], binary).stdout, warnings, recorded
    errors, warnings = _messages(job, file, output)
    if errors or done.returncode or not binary:
        said = "\n".join(line for line in output.splitlines() if line.strip() not in ("", file))
        cause = f"{program} gave no module (status {done.returncode}): {said}".rstrip(": ")
        first, *_ = problems = errors or [SpirvError(cause, source=job.name)]
        error = CompileError(first.cause, source=first.source, line=first.line)
        error.problems = problems
        raise error
    return binary, warnings, str(folder)


def _check_choice(option: str, value: object, choices: Sequence[object]) -> None:
    if value not in choices:
        raise SpirvError(f"{option} must be one of {', '.join(map(repr, choices))}, not {value!r}")


def _program(compiler: str | None) -> str:
    programs = _PROGRAMS[compiler] if compiler else [p for each in _PROGRAMS.values() for p in each]
    for program in programs:
        if toolchain.find(program):
            return program
    missing = f"{compiler} was not" if compiler else "neither glslang nor glslc was"
    raise NotInstalledError(f"{missing} found on PATH{toolchain.install_advice(programs[0])}")


def _target(job: Job) -> tuple[str, str]:
    default = "vulkan1.2" if job.stage in _NEED_SPIRV_1_4 else "vulkan1.0"
    return _TARGETS[job.target_env or default]


def _glslang_arguments(job: Job) -> list[str]:
    client, version = _target(job)
    arguments = ["-S", job.stage, "--target-env", client, "--target-env", f"spirv{version}"]
    if job.language == "hlsl":
        arguments += ["-D", "-e", job.entry_point]
    elif job.entry_point != "main":
        arguments += ["-e", job.entry_point, "--source-entrypoint", "main"]
    if job.debug:
        arguments.append("-gVS" if job.debug == "nonsemantic" else "-g")
    return arguments + _optimization(job)


def _glslc_arguments(job: Job) -> list[str]:
    if job.debug == "nonsemantic":
        raise SpirvError("glslc cannot write non-semantic debug information; use glslang")
    if job.language == "glsl" and job.entry_point != "main":
        raise SpirvError("glslc cannot rename the entry point of GLSL; use glslang")
    client, version = _target(job)
    arguments = ["-x", job.language, f"-fshader-stage={job.stage}"]
    arguments += [f"--target-env={client}", f"--target-spv=spv{version}"]
    arguments += [f"-fentry-point={job.entry_point}", *["-g"] * bool(job.debug)]
    return arguments + _optimization(job)


def _optimization(job: Job) -> list[str]:
    return ["-Os" if job.optimize == "size" else "-O"] if job.optimize else []


def _define(name: str, value: object) -> str:
    if not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII):
        raise SpirvError(f"{name!r} cannot be the name of a macro")
    if "\n" in str(value):
        raise SpirvError(f"the value of the macro {name} must be one line")
    return (
        f"-D{name}"
        if value is None
        else f"-D{name}={int(value) if isinstance(value, bool) else value}"
    )


def _messages(job: Job, file: str, output: str) -> tuple[list[SpirvError], list[SpirvError]]:
    """The errors and the warnings."""
    errors: list[SpirvError] = []
    warnings: list[SpirvError] = []
    for line in dict.fromkeys(output.splitlines()):
        found = _GLSLANG_MESSAGE.match(line) or _GLSLC_MESSAGE.match(line)
        if not found or _NOISE.match(found["text"]):
            continue
        text = " ".join(found["text"].split()).removeprefix("'' : ").replace("' : ", "': ", 1)
        is_error = found["level"].lower() == "error"
        if "Entry point not found" in text:  # only a warning, after which the module is empty
            text, is_error = f"no function is named {job.entry_point!r}, the entry point", True
        if "Missing entry point" in text and errors:  # a consequence of the first error
            continue
        if text.startswith("#version") and b"#version" not in job.source:
            text = "GLSL must start with a line such as `#version 450`"
        source = job.name if found["file"] in (None, file) else found["file"]
        message = SpirvError(text, source=source, line=int(found["line"] or 0) or None)
        (errors if is_error else warnings).append(message)
    return errors, warnings
