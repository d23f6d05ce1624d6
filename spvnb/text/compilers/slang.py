"""The two compilers in the library that the slangpy package installs.

Slang itself reads Slang, HLSL and much of GLSL, but not the layouts of geometry, tessellation and
mesh shaders. The library also holds a glslang, which reads all of GLSL but has fewer options.
"""

import codecs
import json
import re
import sys
import tempfile
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

from spvnb.support import toolchain
from spvnb.support.errors import NotInstalledError, SpirvError
from spvnb.text.compilers import slang_process
from spvnb.text.compilers.job import Job, Outcome, UnsupportedError
from spvnb.text.compilers.programs import Complaint, with_complaints

INSTALL_COMMAND = 'pip install "slangpy>=0.43.1"'
NOT_INSTALLED = f"Slang is not installed; `{INSTALL_COMMAND}` adds it"
_SECONDS = 60
_STAGES = {
    "vert": "vertex",
    "tesc": "hull",
    "tese": "domain",
    "geom": "geometry",
    "frag": "fragment",
    "comp": "compute",
    "task": "amplification",
    "mesh": "mesh",
    "rgen": "raygeneration",
    "rint": "intersection",
    "rahit": "anyhit",
    "rchit": "closesthit",
    "rmiss": "miss",
    "rcall": "callable",
}
# The rows of a diagnostic: its headline, then the text under the place, then any notes.
_ROW = re.compile(
    r"^E(?P<code>\d+)\t(?P<kind>[a-z -]+)\t(?P<file>[^\t]*)\t(?P<line>\d+)\t(?P<column>\d+)"
    r"\t\d+\t\d+\t(?P<text>.*)",
    re.MULTILINE,
)
_NO_SUCH_FUNCTION, _NO_ENTRY_POINTS, _OTHER_STAGE = "38000", "57004", "38006"
_BEYOND_PROFILE = "41012"
_GLSLANG_MESSAGE = re.compile(
    r"^glslang: +(?:(?P<file>.*?)\((?P<line>\d+)\))?: (?P<level>error|warning) ?: +"
    r"(?:ERROR: |WARNING: )?(?P<text>.*)",
    re.MULTILINE,
)
_VERSION_LINE = re.compile(rb"^[ \t]*#[ \t]*version[ \t]+(\d{1,9}).*\n", re.MULTILINE)


def find_library() -> Path | None:
    package = find_spec("slangpy")
    folders = (package and package.submodule_search_locations) or []
    patterns = ("libslang-compiler.*", "slang-compiler.dll")
    found = (path for folder in folders for each in patterns for path in Path(folder).glob(each))
    return min(found, default=None)


def version() -> str:
    """Such as "Slang 2026.12". It starts the library, and so shows that it works."""
    with tempfile.TemporaryDirectory() as scratch:
        return _call([], Path(scratch))[0].compiler


def slang(job: Job, folder: Path) -> Outcome:
    _, spirv = job.target(default="vulkan1.2")
    _check(job, "Slang")
    if spirv < "1.3":
        raise UnsupportedError(f"Slang writes SPIR-V 1.3 or later, so not for {job.target_env}")
    # As a library, Slang has row-major matrices, unlike slangc and the other compilers.
    arguments = ["-matrix-layout-column-major", "-fvk-use-entrypoint-name"]
    arguments += ["-profile", f"spirv_{spirv.replace('.', '_')}", *job.preprocessor_arguments()]
    arguments.append(f"-Wno-{_BEYOND_PROFILE}")  # The profile is only there to set the version.
    if job.language == "glsl" and job.entry_point != "main":
        arguments.append(f"-Dmain={job.entry_point}")
    outcome, files = _compile(job, folder, arguments)
    if job.debug is True:  # Non-semantic debug information has the texts already.
        others = [path for path in files if path.parent != folder and path.is_file()]
        outcome.sources = {job.file: job.source} | {str(path): path.read_bytes() for path in others}
    return outcome


def slang_glslang(job: Job, folder: Path) -> Outcome:
    _check(job, "slang-glslang")
    if job.entry_point != "main":
        raise UnsupportedError("slang-glslang cannot rename the entry point; use slang or glslang")
    if re.search(rb"(?m)^[ \t]*#[ \t]*include\b", job.source):
        raise UnsupportedError("slang-glslang cannot follow #include; use slang or glslang")
    (folder / job.file).write_bytes(_with_macros(job))
    arguments = ["-pass-through", "glslang", "-emit-spirv-via-glsl"]
    arguments += ["-capability", f"spirv_{job.target()[1].replace('.', '_')}"]
    outcome, _ = _compile(job, folder, arguments)
    outcome.sources = {job.file: job.source} if job.debug else {}
    outcome.compiler = f"the glslang in {outcome.compiler}"
    complaints = (
        Complaint(found["level"] == "error", found["file"], int(found["line"] or 0), found["text"])
        for found in _GLSLANG_MESSAGE.finditer(outcome.output)
    )
    return with_complaints(outcome, job, complaints)


def _check(job: Job, compiler: str) -> None:
    if job.target()[0] == "opengl":
        raise UnsupportedError(f"{compiler} compiles only for Vulkan; use glslang")
    if job.optimize == "size":
        raise UnsupportedError(f"{compiler} optimizes for speed but not for size; use glslang")


def _with_macros(job: Job) -> bytes:
    """Slang hands glslang no macros, so they go below `#version`, and `#line` keeps the numbers."""
    source = job.source.removeprefix(codecs.BOM_UTF8)
    found = _VERSION_LINE.search(source)
    if not found or not job.defines:
        return source
    # Before GLSL 3, `#line` numbers its own line and not the next.
    line = source.count(b"\n", 0, found.end()) + (int(found[1]) >= 300)
    macros = "".join(f"#define {name} {value or ''}\n" for name, value in job.macros().items())
    added = f"{macros}#line {line}\n".encode(errors="backslashreplace")
    return source[: found.end()] + added + source[found.end() :]


def _compile(job: Job, folder: Path, arguments: list[str]) -> tuple[Outcome, list[Path]]:
    debug = "-g2" if job.debug == "nonsemantic" else "-g1" if job.debug else "-g0"
    command = ["-enable-machine-readable-diagnostics", "-target", "spirv", *arguments]
    command += [debug, "-O2" if job.optimize else "-O0", "-lang", job.language, job.file]
    if job.stage or job.entry_point != "main":
        command += ["-entry", job.entry_point]
    if job.stage:
        command += ["-stage", _STAGES[job.stage]]
    try:
        outcome, files = _call([*command, *job.flags], folder)
    except SpirvError as error:
        error.source = job.name
        raise
    for is_error, message in _messages(job, outcome.output):
        (outcome.errors if is_error else outcome.warnings).append(message)
    return outcome, files


def _call(arguments: list[str], folder: Path) -> tuple[Outcome, list[Path]]:
    """What Slang makes of slangc's arguments in this folder, and the files that it read."""
    if (library := find_library()) is None:
        raise NotInstalledError(NOT_INSTALLED)
    command = ["-I", "-S", slang_process.__file__, str(library), str(folder), *arguments]
    try:
        done = toolchain.run(sys.executable, command, timeout=_SECONDS, check=False, cwd=folder)
    except SpirvError as error:
        raise SpirvError(error.cause.replace(sys.executable, "Slang")) from None
    module, report = folder / slang_process.MODULE, folder / slang_process.REPORT
    if done.returncode or not report.exists():
        said = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise SpirvError(f"Slang {toolchain.ending(done.returncode)}: {said}".rstrip(": "))
    answer = json.loads(report.read_bytes())
    binary = module.read_bytes() if module.exists() else b""
    output = answer["diagnostics"].replace(str(folder), ".")
    outcome = Outcome(f"Slang {answer['version']}", binary, 0, output)
    return outcome, [(folder / file).resolve() for file in answer["files"]]


def _messages(job: Job, output: str) -> Iterator[tuple[bool, SpirvError]]:
    """Each diagnostic once, with whether it is an error."""
    diagnostics: list[list[re.Match[str]]] = []
    for row in _ROW.finditer(output):
        if row["kind"].endswith(("error", "warning")):
            diagnostics.append([row])
        elif diagnostics:
            diagnostics[-1].append(row)
    if any(head["code"] == _NO_SUCH_FUNCTION for head, *_ in diagnostics):
        yield True, job.message(job.no_entry_point(), None)
        diagnostics = [rows for rows in diagnostics if rows[0]["code"] != _NO_SUCH_FUNCTION]
        diagnostics = [rows for rows in diagnostics if rows[0]["file"]]  # It is said twice.
    messages = {}
    for head, *details in diagnostics:
        # The text under the place names the culprit, where the headline names only the rule.
        spans = [row["text"] for row in details if row["kind"] == "span" and row["text"]]
        hints = [row["text"] for row in details if row["text"].startswith("did you mean")]
        text = "; ".join([(spans or [head["text"]])[0].rstrip("."), *hints])
        if head["code"] == _NO_ENTRY_POINTS:
            text = (
                'there is no entry point; give a stage, or mark one as `[shader("compute")]` does'
            )
        place = (head["file"], int(head["line"]), int(head["column"]))
        message = job.message(text, *(place if head["file"] != "command line" else (None, 0, 0)))
        # For the wrong stage Slang only warns, and then writes a module that is not valid.
        is_error = head["kind"] != "warning" or head["code"] == _OTHER_STAGE
        messages[str(message)] = is_error, message
    yield from messages.values()
