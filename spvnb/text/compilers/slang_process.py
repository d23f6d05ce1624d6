"""One call of Slang's compiler library, in a process of its own, since the library can crash.

    python slang_process.py LIBRARY FOLDER [ARGUMENTS OF SLANGC]

It writes the module and a report to FOLDER. It imports nothing of spvnb or slangpy, so it starts
quickly and needs no GPU.
"""

import ctypes
import json
import os
import sys
from ctypes import byref, c_char_p, c_size_t, c_uint32, c_void_p
from pathlib import Path

MODULE, REPORT = "slang.spv", "slang.json"


class _SessionOptions(ctypes.Structure):
    """`SlangGlobalSessionDesc` of slang.h."""

    _fields_ = (
        ("structureSize", c_uint32),
        ("apiVersion", c_uint32),
        ("minLanguageVersion", c_uint32),
        ("enableGLSL", ctypes.c_bool),
        ("reserved", c_uint32 * 16),
    )


def main(path: str, folder: str, *arguments: str) -> None:
    library = ctypes.CDLL(path)
    library.spCreateCompileRequest.restype = c_void_p
    library.spGetCompileRequestCode.restype = c_void_p
    library.spGetBuildTagString.restype = c_char_p
    library.spGetDiagnosticOutput.restype = c_char_p
    library.spGetDependencyFilePath.restype = c_char_p

    options, session = _SessionOptions(ctypes.sizeof(_SessionOptions), 0, 2025, True), c_void_p()
    if library.slang_createGlobalSession2(byref(options), byref(session)) < 0:
        sys.exit("it could not create a session")
    request = c_void_p(library.spCreateCompileRequest(session))
    argv = (c_char_p * len(arguments))(*map(os.fsencode, arguments))
    files = []
    if (
        arguments
        and library.spProcessCommandLineArguments(request, argv, len(arguments)) >= 0
        and library.spCompile(request) >= 0
    ):
        size = c_size_t()
        code = library.spGetCompileRequestCode(request, byref(size))
        Path(folder, MODULE).write_bytes(ctypes.string_at(code, size.value) if code else b"")
        # The library crashes if it is asked this about a file that it did not compile itself.
        is_own = code and "-pass-through" not in arguments
        count = library.spGetDependencyFileCount(request) if is_own else 0
        files = [os.fsdecode(library.spGetDependencyFilePath(request, at)) for at in range(count)]
    report = {
        "version": library.spGetBuildTagString().decode(),
        "diagnostics": (library.spGetDiagnosticOutput(request) or b"").decode(errors="replace"),
        "files": files,
    }
    Path(folder, REPORT).write_text(json.dumps(report), encoding="ascii")


if __name__ == "__main__":
    main(*sys.argv[1:])
