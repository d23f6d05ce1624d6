"""Chooses a compiler, and runs it.

It runs in a scratch folder on a file with a plain name, so that the same source gives the same
words once the folder's path is taken out of them.
"""

import re
import tempfile
from collections.abc import Callable
from pathlib import Path

from spvnb.binary.diagnosis import wide_text
from spvnb.support import toolchain
from spvnb.support.arguments import check_choice
from spvnb.support.errors import NotInstalledError, SpirvError
from spvnb.text.compilers import programs, slang
from spvnb.text.compilers.job import TARGETS, CompileError, Job, Outcome, UnsupportedError

_COMPILERS: dict[str, Callable[[Job, Path], Outcome]] = {
    "glslang": programs.glslang,
    "glslc": programs.glslc,
    "dxc": programs.dxc,
    "slang": slang.slang,
    "slang-glslang": slang.slang_glslang,
}
# The compilers of each language, in the order in which they are tried.
_PREFERENCES = {
    "glsl": ["glslang", "glslc", "slang-glslang", "slang"],
    "hlsl": ["dxc", "glslang", "glslc", "slang"],
    "slang": ["slang"],
}


def compilers_of(language: str) -> list[str]:
    return [name for name in _COMPILERS if name in _PREFERENCES[language]]


def run_compiler(job: Job, compiler: str | None) -> tuple[Outcome, str]:
    """A run that gave a module, and the scratch folder that it was in.

    Without a `compiler`, it is the first that is installed and has the job's options.
    """
    _check(job, compiler)
    refusals = []
    for name in _candidates(job, compiler):
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch).resolve()
            (folder / job.file).write_bytes(job.source)
            try:
                outcome = _COMPILERS[name](job, folder)
            except UnsupportedError as refusal:
                refusals.append(refusal)
                continue
        if outcome.errors or outcome.status or not outcome.binary:
            raise _failure(job, outcome)
        return outcome, str(folder)
    raise refusals[0]


def _check(job: Job, compiler: str | None) -> None:
    check_choice("language", job.language, list(_PREFERENCES))
    check_choice("optimize", job.optimize, [False, True, "size"])
    check_choice("debug", job.debug, [False, True, "nonsemantic"])
    check_choice("target_env", job.target_env, [None, *TARGETS])
    check_choice(f"for {job.language}, compiler", compiler, [None, *compilers_of(job.language)])
    if kind := wide_text(job.source):
        raise SpirvError(f"this is {kind}", source=job.name)
    for name, value in job.defines.items():
        if not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII):
            raise SpirvError(f"{name!r} cannot be the name of a macro")
        if "\n" in str(value):
            raise SpirvError(f"the value of the macro {name} must be one line")


def _candidates(job: Job, compiler: str | None) -> list[str]:
    wanted = [compiler] if compiler else _PREFERENCES[job.language]
    if job.flags:  # Flags that name no compiler are taken for glslang's, where it is installed.
        wanted = sorted(wanted, key=lambda name: name not in ("glslang", "glslc"))
    if installed := list(filter(_is_installed, wanted)):
        return installed
    if wanted[0].startswith("slang"):
        raise NotInstalledError(slang.NOT_INSTALLED)
    if compiler:
        raise NotInstalledError(
            f"{compiler} was not found on PATH{toolchain.install_advice(compiler)}"
        )
    raise NotInstalledError(
        f"neither glslang nor glslc was found on PATH{toolchain.install_advice('glslang')}, "
        f"or Slang with `{slang.INSTALL_COMMAND}`"
    )


def _is_installed(compiler: str) -> bool:
    if compiler.startswith("slang"):
        return slang.find_library() is not None
    return bool(programs.find_glslang() if compiler == "glslang" else toolchain.find(compiler))


def _failure(job: Job, outcome: Outcome) -> CompileError:
    lines = [line for line in outcome.output.splitlines() if line.strip() not in ("", job.file)]
    status = f" (status {outcome.status})" if outcome.status else ""
    cause = f"{outcome.compiler} gave no module{status}: " + "\n".join(lines)
    first, *_ = problems = outcome.errors or [SpirvError(cause.rstrip(": "), source=job.name)]
    error = CompileError(first.cause, source=first.source, line=first.line, column=first.column)
    error.problems, error.compiler = problems, outcome.compiler
    error.add_note(f"The compiler was {outcome.compiler}.")
    return error
