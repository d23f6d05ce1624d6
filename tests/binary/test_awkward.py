"""Modules that other tools got wrong, and damaged ones."""

import json
import shutil
import tracemalloc
import warnings
from pathlib import Path

import numpy as np
import pytest
from handmade import binary, in_function, op
from hypothesis import given
from hypothesis import strategies as st

import spvnb

NAMED = binary(op("TypeVoid", 1), op("Name", 1, "nothing at all"))


def texts(module):
    return list(module.operands["text"].dropna())


def read_warned(data, message):
    with pytest.warns(spvnb.SpirvWarning, match=message):
        module = spvnb.read(data)
    assert module.modules["warnings"].str.contains(message).all()
    assert module.to_bytes() == data
    return module


def test_a_byte_swapped_module_keeps_its_strings_and_its_bytes():
    swapped = np.frombuffer(NAMED, "<u4").byteswap().tobytes()
    module = spvnb.read(swapped)
    assert texts(module) == ["nothing at all"]
    assert module.to_bytes() == swapped
    assert module == spvnb.read(NAMED)


@pytest.mark.parametrize("padding", [4, 12, 6])
def test_trailing_zeros_load_with_a_warning(padding):
    module = read_warned(NAMED + bytes(padding), f"{padding} bytes of zero padding")
    assert module.words.tobytes() == NAMED


@pytest.mark.parametrize(
    ("data", "offset", "cause"),
    [
        (NAMED[:12], 3, "cut off in the header"),
        (NAMED[:-5], 11, "not a whole number of words"),
        (binary(op("Nop"), [19, 1]), 6, "OpTypeVoid has a word count of 0"),
        (NAMED[:-4], 7, "OpName runs past the end: it has 6 words, 5 remain"),
        (binary(op("Extension", 0x41414141)), 5, "OpExtension has an unterminated string"),
        (binary(op("TypeInt", 1, 32)), 5, "OpTypeInt lacks a required operand"),
        (binary(op("Decorate", 1, 33)), 5, "OpDecorate lacks a required operand"),
        (binary(op("Store", 1, 2, 2)), 5, "OpStore lacks a required operand"),
        (binary(op("Phi", 1, 2, 3)), 5, "OpPhi lacks a required operand"),
        (binary(op("TypeInt", 1, 64, 0), op("Constant", 1, 2, 7)), 9, "OpConstant lacks"),
        (binary(op("TypeVoid", 0)), 5, "result id 0"),
        (in_function(op("Return"))[:-4], 10, "function %3 is never closed"),
        (in_function(op("Return"), op("Function", 1, 9, 0, 2)), 10, "function %3 is never closed"),
        (in_function(op("Nop")), 15, "block %4 is never closed"),
        (in_function(op("Label", 5), op("Return")), 15, "block %4 is never closed"),
        (binary([1], version=99), 5, "provisional SPIR-V"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_damage_is_an_error_that_names_file_place_and_cause(tmp_path, data, offset, cause):
    (tmp_path / "bad.spv").write_bytes(data)
    with pytest.raises(spvnb.SpirvError, match=f"bad.spv: word {offset}: .*{cause}") as raised:
        spvnb.read(tmp_path / "bad.spv")
    assert raised.value.offset == offset


def test_a_huge_bound_and_huge_ids_cost_no_memory():
    data = binary(
        op("TypeInt", 0xFFFF0000, 32, 0), op("Constant", 0xFFFF0000, 2, 7), bound=2**32 - 1
    )
    assert texts(spvnb.read(data)) == ["32", "0", "7"]
    tracemalloc.start()
    assert len(spvnb.read(data).detailed_instructions) == 2
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4 << 20


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (binary(op("TypeVoid", 100)), "word 5: id %100 is not below the header's bound"),
        (binary(op("Name", 7, "x")), "word 5: id %7 is undefined"),
        (binary(op("TypeVoid", 1), op("TypeBool", 1)), "word 7: id %1 is defined more than once"),
        (binary(op("Capability", 4000)), "unknown Capability 4000"),
        (binary(op("TypeVoid", 1, 5)), "OpTypeVoid has words that the grammar does not explain"),
        (binary(op("Label", 1)), "OpLabel is outside any function"),
        (binary(op("TypeVoid", 1), version=99), "not a SPIR-V 1.x version"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_oddities_load_with_a_warning(data, message):
    assert len(read_warned(data, message).instructions)


@pytest.mark.parametrize(("word", "name"), [(28, "Naga"), (40, "Slang")])
def test_a_generator_id_in_the_low_half_is_still_named(word, name):
    row = spvnb.read(binary(generator=word)).stats.generators().iloc[0]
    assert name in row["generator"]
    assert (row["generator_id"], row["generator_version"]) == (0, word)


def test_an_unknown_opcode_is_a_row_and_may_close_a_block():
    body = op(60000, 1, 2), op("Label", 5), op(60001)
    table = read_warned(in_function(*body), "unknown opcode 60000").instructions
    assert list(table["opcode"][4:7]) == ["OpUnknown(60000)", "OpLabel", "OpUnknown(60001)"]
    assert list(table["block"][4:7]) == [4, 5, 5]


def test_an_unknown_extended_set_keeps_its_rows():
    imports = op("ExtInstImport", 8, "Mystery"), op("ExtInstImport", 9, "NonSemantic.Mine")
    calls = op("ExtInst", 1, 5, 8, 3, 77), op("ExtInst", 1, 6, 9, 3, 5)
    module = read_warned(in_function(*calls, op("Return"), globals_=imports), "set 'Mystery'")
    last = module.operands.query("opcode == 'OpExtInst' and slot == 4")
    assert list(last["kind"]) == ["Unknown", "IdRef"]
    assert list(module.stats.ext_instructions()["set"]) == ["Mystery", "NonSemantic.Mine"]


def test_half_a_pair_in_debug_information_loads_as_it_does_for_khronos(tool):
    imported = op("ExtInstImport", 9, "NonSemantic.Shader.DebugInfo.100")
    data = binary(imported, op("TypeVoid", 1), op("ExtInst", 1, 5, 9, 9, *[1] * 9))
    wanted = tool("spirv-dis", "--no-header", "-", data=data).decode()
    assert str(spvnb.read(data).disassemble(header=False)) == wanted


def test_the_longest_possible_instruction_widens_the_slots():
    module = spvnb.read(binary(op("TypeBool", 1), op("TypeStruct", 2, *[1] * 65_533)))
    assert module.instructions[["word_count", "num_operands"]].max().tolist() == [65_535, 65_534]
    assert module.operands["slot"].max() == 65_533


def test_one_very_long_instruction_and_a_thousand_entry_points():
    entries = [op("EntryPoint", 5, 3, f"entry{n}") for n in range(1000)]
    wide = op("TypeStruct", 9, *[1] * 22_000)
    module = spvnb.read(in_function(op("Return"), globals_=[*entries, wide]))
    assert module.operands.query("opcode == 'OpTypeStruct'")["slot"].tolist() == list(range(22_001))
    assert "and 988 more" in module._repr_html_()


def test_the_cases_of_a_64_bit_switch_are_two_words():
    globals_ = op("TypeInt", 8, 64, 1), op("Undef", 8, 9)
    switch = op("Switch", 9, 4, 0xFFFFFFFE, 0xFFFFFFFF, 4, 0, 1, 4)
    table = spvnb.read(in_function(switch, globals_=globals_)).operands.query(
        "opcode == 'OpSwitch'"
    )
    assert list(table["num_words"]) == [1, 1, 2, 1, 2, 1]
    assert list(table["text"].dropna()) == ["-2", "4294967296"]


def test_a_specialization_operation_has_the_operands_of_its_opcode():
    data = binary(op("TypeBool", 1), op("Undef", 1, 2), op("SpecConstantOp", 1, 3, 81, 2, 70, 71))
    table = spvnb.read(data).operands.query("opcode == 'OpSpecConstantOp'")
    assert list(table["kind"][3:]) == ["IdRef", "LiteralInteger", "LiteralInteger"]
    assert list(table["text"].dropna()) == ["OpCompositeExtract", "70", "71"]


def test_the_parameters_of_a_mask_come_lowest_bit_first():
    data = binary(op("TypeBool", 1), op("CopyMemory", 1, 1, 0x0A, 16, 1, 0x02, 4))
    table = spvnb.read(data).operands.query("opcode == 'OpCopyMemory'")
    kinds = ["MemoryAccess", "LiteralInteger", "IdScope", "MemoryAccess", "LiteralInteger"]
    assert list(table["kind"][2:]) == kinds
    assert table["text"].iloc[2] == "Aligned|MakePointerAvailable"


def test_bytes_that_are_not_utf8_are_kept_and_shown_as_escapes():
    data = binary(op("String", 1, b"caf\xe9"), op("String", 2, "café"))
    module = spvnb.read(data)
    assert texts(module) == ["caf\\xe9", "café"]
    assert module.to_bytes() == data


def test_newer_headers_teach_new_opcodes(need, tmp_path, monkeypatch):
    monkeypatch.setenv("SPVNB_HEADERS", "")
    shutil.copytree(Path(need("spirv-dis")).resolve().parents[1] / "include/spirv", tmp_path / "h")
    core = tmp_path / "h/unified1/spirv.core.grammar.json"
    grammar = json.loads(core.read_bytes())
    operands = [{"kind": "LiteralString"}]
    grammar["instructions"].append({"opname": "OpLeave", "opcode": 60000, "operands": operands})
    core.write_text(json.dumps(grammar))
    spvnb.use_headers(tmp_path / "h")
    module = spvnb.read(in_function(op(60000, "goodbye")))
    spvnb.use_headers(None)
    assert module.operands[["opcode", "text"]].iloc[-1].tolist() == ["OpLeave", "goodbye"]
    with pytest.raises(spvnb.SpirvError, match="not SPIRV-Headers"):
        spvnb.use_headers(tmp_path)


@given(st.lists(st.tuples(st.integers(1, 400), st.integers(0, 2**32 - 1) | st.integers(0, 70))))
def test_a_damaged_module_never_spoils_its_neighbours(examples, changes):
    good = examples["glsl/blur.frag.spv"]
    words = good.words.copy()
    for place, word in changes:
        words[place] = word
    with warnings.catch_warnings(action="ignore"):
        corpus = spvnb.load({"a": good.to_bytes(), "b": words.tobytes(), "c": good.to_bytes()})
    assert len(corpus) + len(corpus.errors) == 3
    for name in ("a", "c"):
        assert texts(corpus[name]) == texts(good)
        assert not corpus.modules.loc[name, "warnings"]
    assert corpus.operands["num_words"].sum() == (corpus.instructions["word_count"] - 1).sum()
    assert (
        corpus.stats.id_descriptors()["count"].sum()
        == corpus.stats.slot_descriptors()["count"].sum()
    )
