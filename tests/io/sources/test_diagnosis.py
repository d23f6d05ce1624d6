import pytest
from helpers.packing import EXAMPLES, ONE, Outcome, swapped, write

from spvnb.binary.diagnosis import mangling

KINDS = {
    "empty": b"",
    "only 2 of": ONE[:2],
    "a zero byte on line 2": b"OpCapability Shader\nOpNop\0\n",
    "DXBC": b"DXBC" + bytes(28),
    "Git LFS": b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 4\n",
    "GLSL": b"// blur\r\n#version 450\r\nvoid main() {}",
    "HLSL": b"float4 main() : SV_Target { return 0; }",
    "WGSL": b"@compute @workgroup_size(1) fn main() {}",
    "LLVM bitcode": b"BC\xc0\xde\0\0",
    "UTF-16 text": "OpCapability Shader".encode("utf-16"),
    "UTF-16 text; save": "OpCapability Shader".encode("utf-16-be"),
    "converted to UTF-16": ONE.decode("latin-1").encode("utf-16"),
    "byte order mark": ONE.decode("latin-1").encode("utf-8-sig"),
    "magic number is at byte 8": bytes(8) + ONE,
    "zero bytes": bytes(64),
    "starts with the bytes 01 02 03 04": b"\1\2\3\4\0",
}


@pytest.mark.parametrize("suffix", ["spv", "spvasm"])
@pytest.mark.parametrize("kind", KINDS)
def test_a_file_named_like_a_module_is_told_what_it_is(tmp_path, kind, suffix):
    failures = Outcome(write(tmp_path, {f"x.{suffix}": KINDS[kind], "y": KINDS[kind]})).failures
    if (kind, suffix) == ("only 2 of", "spvasm"):
        assert not failures  # it has no zero byte, so the assembler is the judge
    else:
        assert list(failures) == [f"x.{suffix}"]
        assert kind in failures[f"x.{suffix}"]


@pytest.mark.parametrize(
    ("cause", "convert"),
    [
        ("CRLF", lambda data: data.replace(b"\n", b"\r\n")),
        ("CRLF", lambda data: swapped(data).replace(b"\n", b"\r\n")),
        ("UTF-8", lambda data: data.decode("latin-1").encode()),
        ("UTF-8", lambda data: data.decode(errors="replace").encode()),
    ],
)
def test_mangling_is_recognised(cause, convert):
    for path in sorted(EXAMPLES.glob("glsl/*.spv"))[::4]:
        assert cause in mangling(convert(path.read_bytes()))


def test_other_damage_is_not_blamed_on_conversion():
    for path in sorted(EXAMPLES.glob("*/*.spv"))[::9]:
        data = path.read_bytes()
        for other in (data, data[:-6], data[:24], data[:20] + bytes(4) + data[24:]):
            assert mangling(other) is None
