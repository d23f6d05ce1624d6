"""Saying what a file is when it is not SPIR-V. It is advice only: nothing is repaired."""

import re
from typing import Literal

from spvnb.support.errors import SpirvError

LITTLE_MAGIC = b"\x03\x02\x23\x07"
BIG_MAGIC = LITTLE_MAGIC[::-1]
MAGICS = (LITTLE_MAGIC, BIG_MAGIC)

SAMPLE_BYTES = 1 << 16
_SIGNATURES: list[tuple[bytes | tuple[bytes, ...], str]] = [
    (b"DXBC", "a DirectX shader container (DXBC or DXIL); compile it with `dxc -spirv`"),
    (b"version https://git-lfs", "a Git LFS pointer; fetch the file with `git lfs pull`"),
    ((b"BC\xc0\xde", b"\xde\xc0\x17\x0b"), "LLVM bitcode; translate it with `llvm-spirv`"),
    (b"MTLB", "a Metal library"),
    (b"LOMS", "SMOL-V, a packed form that must be decoded first"),
    (b"\x7fELF", "an ELF binary; carving (carve=True, --carve) finds modules inside one"),
    (b"MZ", "a Windows binary; carving (carve=True, --carve) finds modules inside one"),
    (b"7z\xbc\xaf\x27\x1c", "a 7z archive; unpack it first, or use zip or tar"),
    (b"Rar!\x1a\x07", "a RAR archive; unpack it first, or use zip or tar"),
    (b"\x04\x22\x4d\x18", "LZ4 data; unpack it first"),
]
_LANGUAGES = [
    (r"\A\s*<(?i:!doctype html|html)", "an HTML page; download the raw file instead"),
    (r"0[xX]0?7230203|0x03,\s*0x02,\s*0x23", "a C array or hex dump; name the file directly"),
    (
        r"^[ \t]*#[ \t]*version\s+\d|\blayout\s*\(|\bgl_[A-Z]",
        "GLSL source; compile it with `glslang -V` or `glslc`",
    ),
    (r"@(vertex|fragment|compute)\b", "WGSL source; compile it with naga or Tint"),
    (r"<metal_stdlib>", "Metal source"),
    (
        r"\b(SV_[A-Z]\w+|cbuffer|numthreads|float[234])\b",
        "HLSL or Slang source; compile it with `dxc -spirv` or `slangc`",
    ),
    (r"\bkernel\s+void\b|\b__kernel\b", "OpenCL C source; compile it with clang"),
    (r"\bvoid\s+main\s*\(", "source code, perhaps GLSL; compile it first"),
]
_ASSEMBLY = re.compile(
    rb"^(\xef\xbb\xbf)?[ \t]*(; SPIR-V\b|Op(Capability|MemoryModel)\s|%\w+[ \t]*=[ \t]*Op[A-Z])",
    re.MULTILINE,
)
_CRLF_CAUSE = (
    "line ends were probably converted to CRLF as if the file were text; "
    "copy it in binary mode, and give Git `*.spv binary` in .gitattributes"
)
_UTF8_CAUSE = "the file was probably converted to UTF-8 as if it were text; copy it in binary mode"


def is_assembly(data: bytes) -> bool:
    """Whether the data starts like the text that spirv-as reads."""
    head = data[:SAMPLE_BYTES]
    return b"\0" not in head and _ASSEMBLY.search(head) is not None


def opens_as_assembly(data: bytes) -> bool:
    """Whether nothing but comments precedes the first line of assembly, unlike in prose or C."""
    head = data[:SAMPLE_BYTES].removeprefix(b"\xef\xbb\xbf")
    return re.match(rb"(\s++|;[^\r\n]*+)*+OpCapability\s", head) is not None


def diagnose(data: bytes) -> str:
    """Why `data` is not a SPIR-V binary, and what to do about it where that can be told."""
    if not data:
        return "the file is empty"
    if data.startswith(MAGICS):
        return mangling(data) or "it starts like SPIR-V, but is cut off or damaged"
    if kind := identify(data):
        return f"not SPIR-V: this is {kind}"
    head = data[:SAMPLE_BYTES]
    if len(data) < 4:
        return f"not SPIR-V: only {len(data)} of a header's 20 bytes are there"
    if head.startswith(tuple(b"\xef\xbb\xbf" + magic for magic in MAGICS)):
        return f"a byte order mark precedes the magic number: {_UTF8_CAUSE}"
    if starts := [at for magic in MAGICS if (at := head.find(magic)) > 0]:
        return (
            f"not SPIR-V at its start, but the magic number is at byte {min(starts)}; "
            "carving (carve=True, --carve) finds modules inside other files"
        )
    if not head.strip(b"\0"):
        return "not SPIR-V: it starts with nothing but zero bytes"
    if not re.search(rb"[\0-\x08]", head):
        return "not SPIR-V: this is text, but not assembly, a C array or a hex dump of a module"
    found = f"it starts with the bytes {head[:4].hex(' ')}"
    return f"not SPIR-V: {found}, not the magic number {LITTLE_MAGIC.hex(' ')}"


def identify(data: bytes) -> str | None:
    """The other format or language that `data` is in, if it is a known one."""
    head = data[:SAMPLE_BYTES]
    for signature, kind in _SIGNATURES:
        if head.startswith(signature):
            return kind
    marked = head.startswith((b"\xff\xfe", b"\xfe\xff"))
    if any(head[2 * marked :].startswith(_widened(magic)) for magic in MAGICS):
        return "a module that was converted to UTF-16, as `>` does in PowerShell; write it with -o"
    if wide := wide_text(head):
        return wide
    start, zero, _ = head.partition(b"\0")
    if zero:
        line = start.count(b"\n") + 1
        return (
            f"assembly with a zero byte on line {line}; remove it" if is_assembly(start) else None
        )
    if is_assembly(head):
        return "assembly text, not a binary; name it .spvasm"
    text = head.decode(errors="replace")
    return next((kind for sign, kind in _LANGUAGES if re.search(sign, text, re.MULTILINE)), None)


def wide_text(head: bytes) -> str | None:
    """What to say of a file that starts like text in UTF-16 or UTF-32; None for any other."""
    if head.startswith((b"\xff\xfe\0\0", b"\0\0\xfe\xff")):
        return "UTF-32 text; save it as UTF-8"
    if re.match(rb"\xff\xfe|\xfe\xff|(?:[\t-~]\0){8}|(?:\0[\t-~]){8}", head):
        return "UTF-16 text; save it as UTF-8"
    return None


def _widened(magic: bytes) -> tuple[bytes, bytes]:
    return magic.decode().encode("utf-16-le"), magic.decode().encode("utf-16-be")


def with_mangling(error: SpirvError, data: bytes) -> SpirvError:
    """The error of a module that does not decode, with its `mangling` if there is one."""
    if conversion := mangling(data):
        return SpirvError(f"{error.cause}; {conversion}", source=error.source, offset=error.offset)
    return error


def mangling(data: bytes) -> str | None:
    """The text conversion that probably damaged a module that has the magic number, or None.

    Each guess is put to the test: the file's instructions must not tile it as it is, and undoing
    the conversion must mend that, wherever the conversion can be undone.
    """
    if not data.startswith(MAGICS) or _is_framed(data):
        return None
    if b"\r\n" in data and _is_framed(data.replace(b"\r\n", b"\n")):
        return _CRLF_CAUSE
    # A converter that leaves CRLF alone cannot be undone, but leaves no bare LF either.
    if data.count(b"\n") == data.count(b"\r\n") > 1:
        return _CRLF_CAUSE
    try:
        text = data.decode()
    except UnicodeDecodeError:
        return None
    if "\ufffd" in text:
        return _UTF8_CAUSE
    narrowed = (text.encode(page, errors="replace") for page in ("latin-1", "cp1252"))
    return _UTF8_CAUSE if not text.isascii() and any(map(_is_framed, narrowed)) else None


def _is_framed(data: bytes) -> bool:
    """Whether the word counts lead exactly to the end, or to zero padding."""
    order: Literal["big", "little"] = "big" if data.startswith(BIG_MAGIC) else "little"
    at = 20
    while at < len(data) and (count := int.from_bytes(data[at : at + 4], order) >> 16):
        at += 4 * count
    return len(data) % 4 == 0 and at <= len(data) and not data[at:].strip(b"\0")
