"""Each statistic against a plain count over Khronos' parse, or against values from the spec."""

import math
import warnings
from collections import Counter

import pandas as pd
import pytest
from handmade import binary, op
from hypothesis import given
from hypothesis import strategies as st

import spvnb
from spvnb.api.results.statistics import STATISTICS
from spvnb.grammar import grammar_at

name_of = grammar_at(None).opcode_name


def opcode(instruction):
    return name_of(instruction.first_word & 0xFFFF)


def described_operands(instructions):
    """(opcode, slot, descriptor), straight from the definition of a descriptor."""
    known = {}
    for each in instructions:
        if each.result_id:
            items = [each.first_word]
            for words, is_id in each.operands:
                items += [known[word] for word in words if word in known] if is_id else words
            total = sum((item + index + 123) * 2654435761 for index, item in enumerate(items))
            known[each.result_id] = total % 2**32 or 1
        for slot, (words, is_id) in enumerate(each.operands):
            if is_id and words[0] in known:
                yield opcode(each), slot, known[words[0]]


def pairs(instructions, gap):
    return zip(instructions, instructions[gap + 1 :], strict=False)


PLAIN_COUNTS = {
    "opcodes": lambda module: [(opcode(each),) for each in module],
    "arities": lambda module: [(opcode(each), len(each.operands)) for each in module],
    "transitions": lambda module: [(opcode(a), opcode(b)) for a, b in pairs(module, 2)],
    "arity_transitions": lambda module: [
        (opcode(a), opcode(b), len(b.operands)) for a, b in pairs(module, 0)
    ],
    "slot_words": lambda module: [
        (opcode(each), slot, words[0])
        for each in module
        for slot, (words, is_id) in enumerate(each.operands)
        if not is_id and len(words) == 1
    ],
    "id_descriptors": lambda module: [key[2:] for key in described_operands(module)],
    "slot_descriptors": lambda module: list(described_operands(module)),
}


@pytest.mark.parametrize("name", PLAIN_COUNTS)
def test_counts_order_and_modules_equal_a_plain_count(examples, parsed_examples, name):
    counts, holders = Counter(), Counter()
    for module in parsed_examples.values():
        keys = PLAIN_COUNTS[name](module)
        counts.update(keys)
        holders.update(set(keys))
    wanted = [
        (*key, n, holders[key]) for key, n in sorted(counts.items(), key=lambda i: (-i[1], i[0]))
    ]
    table = getattr(examples.stats, name)(**({"gap": 2} if name == "transitions" else {}))
    columns = [*table.columns[: len(wanted[0]) - 2], "count", "modules"]
    assert list(table[columns].itertuples(index=False, name=None)) == wanted
    assert table["module_share"].equals(table["modules"] / len(examples))


@pytest.mark.parametrize("name", STATISTICS)
def test_batching_changes_nothing_and_groups_count_as_corpora(examples, small_batches, name):
    by = ["folder", "language_version"]
    table = getattr(examples.stats, name)(by=by)
    pd.testing.assert_frame_equal(getattr(spvnb.examples().stats, name)(by=by), table)
    group = examples.select(
        lambda m: (m["folder"] == "glsl-debug") & (m["language_version"] == 450)
    )
    alone = getattr(group.stats, name)()
    rows = table.query("folder == 'glsl-debug' and language_version == 450")[alone.columns]
    notes = ["label"] if name == "id_descriptors" else []
    assert rows.drop(columns=notes).to_csv(index=False) == alone.drop(columns=notes).to_csv(
        index=False
    )
    assert list(getattr(examples.select([]).stats, name)(by=by).columns) == list(table.columns)


def test_transitions_stay_inside_modules_and_share_by_first_opcode():
    void, boolean = op("TypeVoid", 1), op("TypeBool", 2)
    stats = spvnb.load(
        {"a": binary(void, boolean), "b": binary(void, op("Nop")), "c": binary()}
    ).stats
    table = stats.transitions()[["opcode", "next_opcode", "share"]]
    assert table.values.tolist() == [
        ["OpTypeVoid", "OpNop", 0.5],
        ["OpTypeVoid", "OpTypeBool", 0.5],
    ]
    assert stats.transitions(gap=10**12).empty
    with pytest.raises(spvnb.SpirvError, match="gap must be"):
        stats.transitions(gap=-1)


def test_opcode_options(examples):
    module = examples["glsl-debug/blur.frag.spv"]
    rows = module.detailed_instructions
    assert module.stats.opcodes()["words"].sum() == len(module.words) - 5
    debug = (rows["opclass"] == "Debug") | rows["ext_instruction"].str.startswith("Debug", na=False)
    assert module.stats.opcodes(debug=False)["count"].sum() == (~debug).sum()
    split = module.stats.opcodes(extended=True).set_index("opcode")["count"]
    assert split["OpExtInst DebugLine"] == (rows["ext_instruction"] == "DebugLine").sum()
    typed = module.stats.opcodes(by="type").query("type == 'f32'").set_index("opcode")
    floats = rows.query("type == 'f32'")["opcode"]
    assert typed.loc["OpLoad", "share"] == (floats == "OpLoad").mean()


@pytest.mark.parametrize(
    ("declaration", "words", "name", "value", "text"),
    [
        (("TypeFloat", 16), [0x3C00], "f16", 1.0, "1.0"),
        (("TypeFloat", 16, 0), [0x3F80], "bf16", 1.0, "1.0"),
        (("TypeFloat", 8, 4214), [0x38], "f8e4m3", 1.0, "1.0"),
        (("TypeFloat", 8, 4214), [0x7E], "f8e4m3", 448.0, "448.0"),
        (("TypeFloat", 8, 4214), [0x7F], "f8e4m3", math.nan, "nan"),
        (("TypeFloat", 8, 4215), [0x3C], "f8e5m2", 1.0, "1.0"),
        (("TypeFloat", 32), [0x3F7FFFFF], "f32", 1 - 2**-24, "0.99999994"),
        (("TypeFloat", 64), [0x9999999A, 0x3FB99999], "f64", 0.1, "0.1"),
        (("TypeInt", 8, 1), [0xFFFFFFFF], "s8", -1.0, "-1"),
        (("TypeInt", 4, 1), [0xFFFFFFF8], "s4", -8.0, "-8"),
        (("TypeInt", 64, 0), [0xFFFFFFFF] * 2, "u64", 2.0**64, "18446744073709551615"),
        (("TypeInt", 128, 0), [0, 0, 1, 0], "u128", 2.0**64, "18446744073709551616"),
    ],
)
def test_constants_are_exact(declaration, words, name, value, text):
    module = spvnb.read(
        binary(op(declaration[0], 1, *declaration[1:]), op("Constant", 1, 2, *words))
    )
    row = module.stats.constants().iloc[0]
    assert (row["type"], row["text"]) == (name, text)
    assert row["value"] == pytest.approx(value, rel=0, abs=0, nan_ok=True)
    assert module.operands["text"].iloc[-1] == text


def test_zeros_and_nans_are_kept_apart_by_bits():
    patterns = [0x7FC00001, 0x80000000, 0, 0x7FC00000]
    constants = [op("Constant", 1, 2 + at, bits) for at, bits in enumerate(patterns)]
    table = spvnb.read(binary(op("TypeFloat", 1, 32), *constants)).stats.constants()
    assert list(table["bits"]) == sorted(patterns)
    assert list(table["text"]) == ["0.0", "nan", "nan", "-0.0"]


def test_declarations_enums_and_strings():
    data = binary(
        op("Capability", 1),
        op("Capability", 1),
        op("Extension", "SPV_KHR_multiview"),
        op("TypeBool", 1),
        op("Store", 1, 1, 3, 4),
        op("Store", 1, 1, 0),
        op("Name", 1, "b"),
        version=0x10500,
    )
    stats = spvnb.load({"a": data, "b": binary()}).stats
    assert stats.versions()[["version", "count"]].values.tolist() == [["1.0", 1], ["1.5", 1]]
    assert stats.capabilities().values.tolist() == [["Shader", 2, 1.0, 1, 0.5]]
    assert stats.extensions().values.tolist() == [["SPV_KHR_multiview", 1, 1.0, 1, 0.5]]
    assert list(stats.enums()["value"]) == ["Shader", "Aligned", "None", "Volatile"]
    assert list(stats.strings()["string"]) == ["SPV_KHR_multiview", "b"]


def test_a_descriptor_is_labelled_by_its_first_instruction():
    module = spvnb.read(binary(op("TypeFloat", 1, 32), op("Constant", 1, 2, 0x3F000000)))
    assert list(module.stats.id_descriptors()["label"]) == ["OpTypeFloat f32", "OpConstant f32 0.5"]


def test_an_id_that_is_defined_twice_keeps_its_first_descriptor():
    table = spvnb.load({"a": binary(op("TypeVoid", 1), op("TypeBool", 1))}).stats.id_descriptors()
    assert table[["label", "count"]].values.tolist() == [["OpTypeVoid void", 2]]


def test_an_instruction_that_names_itself_mentions_its_own_descriptor():
    stats = spvnb.load({"a": binary(op("TypeVoid", 1), op("TypeStruct", 2, 2, 1, 2, 9, 0))}).stats
    struct, void = stats.id_descriptors().itertuples()
    assert (struct.count, void.count) == (3, 2)
    slots = stats.slot_descriptors().query("opcode == 'OpTypeStruct'").sort_values("slot")
    own = struct.descriptor
    assert slots["descriptor"].tolist() == [own, own, void.descriptor, own]


def test_a_part_that_comes_later_is_not_spelt_as_an_undefined_one():
    later = binary(op("TypeVector", 1, 2, 4), op("TypeFloat", 2, 32))
    types = spvnb.load({"later": later, "never": binary(op("TypeVector", 1, 2, 4))}).types
    assert types["type"].tolist() == ["vec4<…>", "f32", "vec4<?>"]


def test_a_misspelt_group_is_named(examples):
    with pytest.raises(spvnb.SpirvError, match="did you mean 'generator'"):
        examples.stats.opcodes(by="generater")


def test_entropy_and_huffman_of_a_known_distribution():
    table = pd.DataFrame({"group": [*"aaaab"], "count": [4, 2, 1, 1, 5]})
    assert spvnb.entropy(table[:4]) == 1.75
    assert spvnb.entropy(table, by="group").to_dict() == {"a": 1.75, "b": 0.0}
    assert list(spvnb.huffman(table, by="group")["code_length"]) == [1, 2, 3, 3, 0]


@given(st.lists(st.integers(1, 10**6), min_size=2))
def test_huffman_codes_are_complete_and_within_a_bit_of_the_entropy(counts):
    with warnings.catch_warnings(action="error"):
        table = spvnb.huffman(pd.DataFrame({"count": counts}))
    assert (0.5 ** table["code_length"]).sum() == 1
    mean = (table["code_length"] * table["count"]).sum() / sum(counts)
    assert spvnb.entropy(table) - 1e-9 <= mean < spvnb.entropy(table) + 1
