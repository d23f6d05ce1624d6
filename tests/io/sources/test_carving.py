import random
import struct
from pathlib import Path

from helpers.packing import EXAMPLES, ONE, THREE, TWO, Outcome, cleanly, swapped, write, zipped
from hypothesis import given
from hypothesis import strategies as st

import spvnb


def test_every_example_is_found_at_any_alignment_and_ends_where_it_should():
    chance = random.Random(1)
    blob, expected = bytearray(b"\x7fELF"), {}
    for path in sorted(EXAMPLES.glob("*/*.spv"))[::2]:
        data = chance.choice([bytes, swapped])(path.read_bytes())
        expected[f"pack@0x{len(blob):08x}"] = data
        # Small numbers, as in a table that follows a shader, frame as instructions.
        table = struct.pack("<3I", 0x00020013, 1, 0x00010000)
        blob += data + chance.choice([b"", bytes(3), table, b"text", chance.randbytes(99)])
    assert cleanly({"pack": blob}, carve=True) == expected


@given(st.integers(4000, 4200), st.binary(max_size=40))
def test_a_module_may_straddle_chunks(gap, tail):
    assert list(cleanly(bytes(gap) + ONE + tail, carve=True).values()) == [ONE]


def test_a_magic_number_alone_is_not_a_module():
    outcome = Outcome({"x": b"\0" + ONE[:4] * 99 + ONE[:20] + b"code" * 9}, carve=True)
    assert (outcome.modules, outcome.failures) == ({}, {})
    assert outcome.notices == ["x: carving found no modules"]


def test_a_broken_module_is_reported_and_hides_no_other():
    outcome = Outcome({"x": b"\0" + THREE[:-400] + TWO}, carve=True)
    assert list(outcome.modules.values()) == [TWO]
    assert "cut off or damaged" in outcome.failures["x@0x00000001"]


def test_a_damaged_file_with_nothing_to_carve_is_left_to_the_decoder():
    data = ONE[:20] + bytes(4) + ONE[:20]
    assert cleanly(data, carve=True) == {"<bytes>": data}


def test_a_library_of_declarations_and_trailing_debug_instructions():
    head = 'OpCapability Shader\nOpCapability Linkage\n%1 = OpExtInstImport "NonSemantic.X"\n'
    head += "OpMemoryModel Logical GLSL450\n%2 = OpTypeVoid\n%3 = OpTypeFunction %2\n"
    tail = "%4 = OpFunction %2 None %3\nOpFunctionEnd\n%5 = OpExtInst %2 %1 1 %4\n"
    for data in (spvnb.assemble(text).to_bytes() for text in (head, head + tail)):
        assert list(cleanly(b"\0" + data + b"some text", carve=True).values()) == [data]


def test_carving_reaches_into_folders_and_archives_and_only_on_request(tmp_path):
    library = b"\x7fELF" + ONE + b"rest"
    write(tmp_path, {"a.spv": ONE, "both": ONE + TWO, "app.apk": zipped([("lib.so", library)])})
    assert cleanly(tmp_path) == {"a.spv": ONE, "both": ONE + TWO}
    assert cleanly(tmp_path, carve=True) == {
        "a.spv": ONE,
        "app.apk/lib.so@0x00000004": ONE,
        "both@0x00000000": ONE,
        f"both@0x{len(ONE):08x}": TWO,
    }


def test_the_shaders_of_vkcube_are_valid(need, tool):
    modules = cleanly(Path(need("vulkaninfo")).with_name("vkcube"), carve=True)
    assert len(modules) >= 2
    for data in modules.values():
        tool("spirv-val", "-", data=data)
