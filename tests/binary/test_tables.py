"""The tables of instructions and operands, against Khronos' parser and disassembler."""

import re

import numpy as np
import pandas as pd
import pytest
from handmade import binary, in_function, op

import spvnb


def test_instructions_are_those_of_khronos_parser(examples, parsed_examples):
    wanted = []
    for name, instructions in parsed_examples.items():
        offset = 5
        for position, each in enumerate(instructions):
            size = each.first_word >> 16
            ids = each.result_id, each.type_id
            wanted.append((name, position, offset, size, len(each.operands), *ids))
            offset += size
    columns = "module position offset word_count num_operands result_id type_id".split()
    table = examples.instructions[columns].fillna({"result_id": 0, "type_id": 0})
    assert list(table.itertuples(index=False, name=None)) == wanted


def test_operands_are_split_as_khronos_splits_them(examples, parsed_examples):
    wanted = [
        (name, position, slot, operand.words[0], len(operand.words), operand.is_id)
        for name, instructions in parsed_examples.items()
        for position, each in enumerate(instructions)
        for slot, operand in enumerate(each.operands)
    ]
    table = examples.operands
    assert table["text"].isna().equals(table["kind"].str.startswith("Id").rename("text"))
    got = table[["module", "position", "slot", "word", "num_words"]].assign(id=table["text"].isna())
    assert list(got.itertuples(index=False, name=None)) == wanted


@pytest.mark.parametrize(
    "name", ["glsl/pbr.frag.spv", "opencl/matmul.cl.spv", "slang/pbr.vert.spv"]
)
def test_opcodes_and_enumerants_are_named_as_spirv_dis_names_them(examples, tool, name):
    module = examples[name]
    text = tool("spirv-dis", "--raw-id", "--no-header", "-", data=module.to_bytes()).decode()
    lines = [re.sub(r"^\s*(%\d+ = )?", "", line).split() for line in text.splitlines()]
    assert list(module.instructions["opcode"]) == [line[0] for line in lines]
    named = module.operands.query("~kind.str.match('Id|Literal') or name == 'Instruction'")
    assert len(named) > 10
    assert all(text in lines[at] for at, text in zip(named["position"], named["text"], strict=True))


def test_tables_do_not_depend_on_how_modules_are_batched(examples, small_batches):
    again = spvnb.examples()
    assert len(again._batches) > 5
    for table in ("modules", "detailed_instructions", "operands"):
        ours, whole = getattr(again, table), getattr(examples, table)
        pd.testing.assert_frame_equal(ours, whole, check_categorical=False)
    assert again.operands["text"].cat.categories.equals(examples.operands["text"].cat.categories)


@pytest.mark.parametrize("table", ["modules", "detailed_instructions", "operands", "errors"])
def test_tables_keep_the_conventions(examples, tmp_path, table):
    frame = getattr(examples["glsl/blur.frag.spv"], table)
    assert not [name for name in frame.columns if hasattr(pd.DataFrame, name)]
    for _, column in frame.select_dtypes("category").items():
        assert set(column.cat.categories) == set(column.dropna())
    frame.to_parquet(tmp_path / "table.parquet")
    assert pd.read_parquet(tmp_path / "table.parquet").shape == frame.shape
    nothing = getattr(examples.select([]), table)
    assert nothing.empty
    assert list(map(str, nothing.dtypes)) == list(map(str, frame.dtypes))


def test_changing_a_table_does_not_change_the_corpus(examples):
    table = examples.instructions
    table.loc[0, "offset"] = 99
    table["mine"] = 1
    assert examples.instructions.loc[0, "offset"] == 5
    assert "mine" not in examples.instructions


def test_a_label_is_in_its_block_and_a_line_between_blocks_is_in_none():
    body = op("Branch", 5), op("NoLine"), op("Label", 5), op("Return")
    table = spvnb.read(in_function(*body)).instructions.fillna({"function": 0, "block": 0})
    assert list(table["function"]) == [0, 0, 3, 3, 3, 3, 3, 3, 3]
    assert list(table["block"]) == [0, 0, 0, 4, 4, 0, 5, 5, 0]


def test_details_tell_type_name_and_extended_instruction():
    globals_ = [
        op("ExtInstImport", 9, "GLSL.std.450"),
        op("Name", 20, "root"),
        op("Name", 14, "Light"),
        op("TypeFloat", 10, 16),
        op("TypeVector", 11, 10, 4),
        op("TypeMatrix", 12, 11, 3),
        op("TypeInt", 13, 32, 1),
        op("TypeStruct", 14, 11),
        op("Constant", 13, 15, 8),
        op("TypeArray", 16, 14, 15),
        op("TypeStruct", 17, 16, 12),
        op("TypePointer", 18, 2, 17),
        op("Variable", 18, 19, 2),
        op("Undef", 11, 21),
    ]
    module = spvnb.read(
        in_function(op("ExtInst", 11, 20, 9, 31, 21), op("Return"), globals_=globals_)
    )
    table = module.detailed_instructions.set_index("result_id")
    assert list(table.loc[20, ["type", "name", "ext_instruction"]]) == ["vec4<f16>", "root", "Sqrt"]
    assert table.loc[19, "type"] == "ptr<Uniform, struct{array<Light, 8>, mat3x4<f16>}>"


def test_types_that_double_at_every_level_have_a_bounded_text():
    structs = [op("TypeStruct", id_, id_ - 1, id_ - 1) for id_ in range(2, 3000)]
    module = spvnb.read(binary(op("TypeBool", 1), *structs, op("Undef", 2999, 3000), bound=3001))
    assert len(module.detailed_instructions["type"].iloc[-1]) == 120


def test_the_modules_table_reads_header_source_and_stages():
    entries = op("EntryPoint", 0, 3, "a"), op("EntryPoint", 4, 3, "b"), op("EntryPoint", 4, 3, "c")
    data = in_function(
        op("Return"), globals_=[*entries, op("Source", 2, 450)], version=0x10300, generator=8 << 16
    )
    row = spvnb.load({"game/a.spv": data}).modules.loc["game/a.spv"]
    assert list(row["folder":"num_instructions"]) == [
        *("game", "1.3", "Khronos Glslang Reference Front End", "GLSL", 450, "Fragment+Vertex"),
        *(100, len(data), 10),
    ]


def test_words_are_read_only(examples):
    words = examples[0].words
    assert words.dtype == np.uint32
    with pytest.raises(ValueError, match="read-only"):
        words[0] = 0


def test_many_literals_that_start_alike_keep_their_own_texts():
    names = [f"same start {number}" for number in range(70_000)]
    twice = [op("Name", 1, name) for name in names * 2]
    text = spvnb.load({"a": binary(op("TypeVoid", 1), *twice)}).operands["text"]
    assert list(text.dropna()) == names * 2
    assert list(text.cat.categories) == names


def test_equal_words_of_different_types_keep_their_own_texts():
    types = op("TypeInt", 1, 32, 0), op("TypeInt", 2, 32, 1), op("TypeFloat", 3, 32)
    constants = [op("Constant", type_, 3 + type_, 0xBF800000) for type_ in (1, 2, 3)]
    table = spvnb.read(binary(*types, *constants)).operands.query("opcode == 'OpConstant'")
    assert list(table["text"].dropna()) == ["3212836864", "-1082130432", "-1.0"]


@pytest.mark.parametrize("in_memory", [True, False])
def test_a_little_more_than_a_batch_splits_evenly(small_batches, monkeypatch, tmp_path, in_memory):
    monkeypatch.setenv("SPVNB_THREADS", "2")
    modules = {f"{n:02}.spv": binary(op("SourceExtension", "x" * 975)) for n in range(50)}
    for name, data in modules.items():
        (tmp_path / name).write_bytes(data)
    corpus = spvnb.load(modules if in_memory else tmp_path)
    assert list(map(len, corpus._batches)) == [25, 25]
