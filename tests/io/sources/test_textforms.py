import pytest
from helpers.packing import EXAMPLES, ONE, TWO, Outcome, cleanly, swapped, words_of

WORDS = ",\n".join(f"{word:#010x}" for word in words_of(ONE))
BYTES = ", ".join(f"{byte:#04x}" for byte in ONE)
DECIMAL = ",".join(f"{word}u" for word in words_of(ONE))
SIGNED = ",".join(str(byte - 256 * (byte > 127)) for byte in ONE)
LISTING = '; SPIR-V\nOpSource HLSL 600 %1 "#ifndef A\n{ 0x07230203, 1 }\n#endif\n"\n%1 = OpLabel'
ARRAYS = [
    f"\t// 16.0\n#pragma once\n#include <stdint.h>\nconst uint32_t s[] = {{\n{WORDS},\n}};",
    f"unsigned char s[] = {{{BYTES}}};\nunsigned int s_len = {len(ONE)};",
    f"#if 0\n{LISTING}\n#endif\n\nconst BYTE s[] = {{{BYTES}}};",
    f"#if 0\n#if X\n#endif\nint t[] = {{{WORDS}}};\n#else\nint s[] = {{{WORDS}}};\n#endif",
    f"namespace a {{ static constexpr std::array<uint32_t, 9> s{{{{{DECIMAL}}}}}; }}",
    f"alignas(4) const uint8_t s[N] __attribute__((aligned(4))) =\n{{{BYTES}}};",
    f'/* {{{WORDS}}} */ char *u = "http://{{"; int t[] = {{1, 2}}, s[] = {{ // é\n{WORDS} }};',
    f"class A {{ public: static inline const std::vector<uint32_t> s = {{{WORDS.upper()}}}; }};",
    f"pub const s: [u32; 9] = [{WORDS.replace(',', '_u32,')}];",
    f"static byte[] s = new byte[] {{{SIGNED}}};",
    f"const char s[] = {{{BYTES.replace('0x', '(char)0x')}}};",
]
RESAVED = [
    lambda text: text.encode(),
    lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    lambda text: ("\n\n" + text.replace("\n", " \t\n\n") + "\n\n").encode("latin-1"),
]


@pytest.mark.parametrize("save", RESAVED)
@pytest.mark.parametrize("text", ARRAYS, ids=range(len(ARRAYS)))
def test_an_array_is_named_by_its_variable(text, save):
    assert cleanly(save(text)) == {"s": ONE}
    assert cleanly({"x.h": save(text)}) == {"x.h/s": ONE}


def addressed(line):
    rows = (ONE[at : at + 16] for at in range(0, len(ONE), 16))
    return "".join(line(16 * number, row) for number, row in enumerate(rows))


BARE = [
    f"\t// 16.0\n{WORDS}",
    f"{{{DECIMAL}}}",
    BYTES,
    ONE.hex("\n", -30),
    ONE.hex("\n", -4).upper(),
    addressed(lambda at, row: f"{at:08x}: {row.hex(' ', -2):39}  ..#. ab {{/*\n"),
    addressed(lambda at, row: f"{at:08x}  {row.hex(' '):48}  |..#. ab|\n") + f"{len(ONE):08x}\n",
]


@pytest.mark.parametrize("save", RESAVED)
@pytest.mark.parametrize("text", BARE, ids=range(len(BARE)))
def test_bare_numbers_and_dumps_are_named_by_their_file(text, save):
    assert cleanly({"x": save(text)}) == {"x": ONE}


@pytest.mark.parametrize("flags", ["-An -tx1", "-An -tx4", "-x", "-tx4", "-Ax -tx1z"])
def test_what_od_prints(tool, flags):
    assert cleanly(tool("od", "-v", *flags.split(), data=ONE)) == {"<bytes>": ONE}


@pytest.mark.parametrize(
    ("program", "plain", "flags"),
    [
        ("glslang", "-V", "-x"),
        ("glslang", "-V", "--vn=s"),
        ("glslc", "-c", "-mfmt=c"),
        ("glslc", "-c", "-mfmt=num"),
    ],
)
def test_what_compilers_write(tool, tmp_path, program, plain, flags):
    shader = EXAMPLES.parent / "sources/teaching/for.frag"
    tool(program, plain, shader, "-o", tmp_path / "binary")
    tool(program, plain, *flags.replace("--vn=", "--vn ").split(), shader, "-o", tmp_path / "text")
    assert list(cleanly(tmp_path / "text").values()) == [(tmp_path / "binary").read_bytes()]


def test_big_endian_bytes_stay_as_stored():
    data = swapped(ONE)
    assert cleanly(data.hex().encode()) == cleanly(str(list(data)).encode()) == {"<bytes>": data}


def test_a_bad_array_fails_alone_with_its_line():
    good = ",".join(map(str, TWO))
    text = (
        f"int magic[] = {{0x07230203}};\nchar a[] = {{{good}}};\n/*\n*/"
        "int b[] = {0x07230203,\nVERSION};\nchar c[] = {3, 2, 35, 7, 256};\n"
        "int d[] = {0x07230203, 1"
    )
    outcome = Outcome(text.encode())
    assert outcome.modules == {"a": TWO}
    assert list(outcome.failures.values()) == [
        "b: line 5: 'VERSION' is not a number",
        "c: line 6: '256' does not fit in 8 bits",
        "d: line 7: the array that opens here is never closed",
    ]


def test_a_dump_with_lines_left_out_is_not_guessed_at(tool):
    outcome = Outcome(tool("od", "-An", "-tx4", data=ONE + bytes(64) + ONE))
    assert "make it again with -v" in outcome.failures["<bytes>"]


@pytest.mark.parametrize("save", RESAVED)
def test_assembly_is_handed_on_as_it_is(tool, save):
    text = save(tool("spirv-dis", "-", data=ONE).decode())
    for name in ("x.spvasm", "x.txt"):
        assert Outcome({name: text}).found == [(name, text, True, None)]
