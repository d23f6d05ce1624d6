"""Tokens: their spelling, the exact way back, and what becomes of sequences that spell nothing."""

import hashlib
import json
import re

import numpy as np
import pytest
from helpers.packing import swapped
from hypothesis import given, settings
from hypothesis import strategies as st

import spvnb
from spvnb import Remap, SpirvError, Tokens
from spvnb import grammar as grammars
from spvnb.transform.tokens.vocabulary import TokenSet, token_set

pytestmark = pytest.mark.filterwarnings("ignore::spvnb.SpirvWarning")

MAGIC = 0x07230203
NUMBERS = {name: token for token, name in enumerate(token_set().names)}
HEADER = "<begin> Version.1.0 0 "
both_modes = pytest.mark.parametrize("relative", [False, True])

SHADER = """
%1 = OpExtInstImport "GLSL.std.450"
OpName %9 "é"
%2 = OpTypeFloat 32
%3 = OpConstant %2 0.5
%4 = OpTypeFunction %2
%9 = OpFunction %2 Inline|Pure %4
%6 = OpLabel
OpBranch %7
%7 = OpLabel
%70000 = OpExtInst %2 %1 Sqrt %3
%8 = OpFAdd %2 %70000 %99
OpReturnValue %8
OpFunctionEnd
"""


def tokens_of(text):
    return [NUMBERS[name] for name in text.split()]


def binary(*instructions, header=(0x10000, 0, 100, 0)):
    words = [MAGIC, *header]
    for opcode, *operands in instructions:
        words += [len(operands) + 1 << 16 | opcode, *operands]
    return np.array(words, np.uint32).tobytes()


def lines(module, relative=False):
    return Tokens.spell(spvnb.concat([module]).tokens(relative=relative)[0]).split("\n")


def test_vocabulary_1_never_changes():
    """Saved tokens and trained models depend on it. If this fails, undo the change."""
    known = token_set()
    entries = [known.names, known.kinds, known.actions.tolist(), known.values.tolist()]
    digest = hashlib.sha256(json.dumps(entries).encode()).hexdigest()
    assert digest == "db5572331297ed3022ad8ae46c2237e08eac9eac6683483fa0a718bed880d85a"
    assert len(set(known.names)) == len(" ".join(known.names).split()) == 7102


def test_the_vocabulary_agrees_with_the_specification(examples):
    tokens, known = examples.select([examples[0].name]).tokens(), token_set()
    marks = [tokens.vocabulary[at] for at in (tokens.pad, tokens.begin, tokens.end, tokens.mask)]
    assert (marks, tokens.version) == (["<pad>", "<begin>", "<end>", "<mask>"], 1)
    values = {"OpLoad": 61, "Decoration.Binding": 33, "GLSL.std.450.Sqrt": 31, "1.0": 0x3F800000}
    assert {name: known.values[NUMBERS[name]] for name in values} == values


def test_another_grammar_changes_neither_vocabulary_nor_meaning(monkeypatch, tmp_path):
    table = json.loads(grammars.TABLE_PATH.read_text().replace('"OpFAdd"', '"OpFloatAdd"'))
    result = [["IdResultType", "", ""], ["IdResult", "", ""], ["IdRef", "", "x"]]
    table["instructions"].insert(0, [60000, "OpNew", "Arithmetic", result, {}])
    table["kinds"]["Capability"]["values"].insert(0, [60001, "New", [], {}])
    shader, novel = spvnb.assemble(SHADER).to_bytes(), binary((17, 60001), (60000, 1, 2, 2))
    before = spvnb.load({"novel": novel, "shader": shader}).tokens(relative=True)

    monkeypatch.setattr(grammars, "condense", lambda _: table)
    monkeypatch.setenv("SPVNB_HEADERS", "")
    spvnb.use_headers(tmp_path)
    after = spvnb.load({"novel": novel, "shader": shader}).tokens(relative=True)
    assert TokenSet().names == after.vocabulary == before.vocabulary
    assert after["shader"].tolist() == before["shader"].tolist()
    assert "<opcode> 0xea00+ 96 %1 %new+2 %#0" in Tokens.spell(after["novel"])
    assert Tokens.decode(before["novel"]).to_bytes() == novel
    spvnb.use_headers(None)
    assert Tokens.decode(after["novel"]).to_bytes() == novel


def test_absolute_spelling():
    assert lines(spvnb.assemble(SHADER))[2:] == [
        r"OpName %9 '\xc3' '\xa9' '\x00'",
        "OpTypeFloat %2 32",
        "OpConstant %2 %3 0.5",
        "OpTypeFunction %4 %2",
        "OpFunction %2 %9 FunctionControl.Inline | FunctionControl.Pure %4",
        "OpLabel %6",
        "OpBranch %7",
        "OpLabel %7",
        "OpExtInst %2 0x10000+ 0x1100+ %112 %1 GLSL.std.450.Sqrt %3",
        "OpFAdd %2 %8 0x10000+ 0x1100+ %112 %99",
        "OpReturnValue %8",
        "OpFunctionEnd",
        "<end>",
    ]


def test_relative_spelling():
    assert lines(spvnb.assemble(SHADER), relative=True)[2:-2] == [
        r"OpName %#4 '\xc3' '\xa9' '\x00'",
        "OpTypeFloat %new+1 32",
        "OpConstant %#1 %new+1 0.5",
        "OpTypeFunction %new+1 %#1",
        "OpFunction %#1 %new+5 FunctionControl.Inline | FunctionControl.Pure %#3",
        "OpLabel %new-3",
        "OpBranch %+0",
        "OpLabel %new+1",
        "OpExtInst %#1 0x10000+ 0x1100+ %new+105 %#0 GLSL.std.450.Sqrt %#2",
        "OpFAdd %#1 0x10000+ 0x1100+ %new-104 %-1 %99",
        "OpReturnValue %-1",
    ]


def test_the_unusual_is_spelt_out():
    data = binary(
        (5, 1, 0x00410042),  # a byte after the string's end
        (52, 1, 2, 128, 3, 4),
        (17, 1000),
        (247, 1, 0x81),
        (999,),
        header=(0x20000, 7, 0, 9),
    )
    assert lines(spvnb.read(swapped(data) + bytes(7))) == [
        "<begin> 0x20000+ 0 7",
        "OpName %1 0x410000+ 66",
        "OpSpecConstantOp %1 %2 <embedded> OpIAdd %3 %4",
        "OpCapability 1000",
        "OpSelectionMerge %1 129",
        "<opcode> 999",
        *("<bound> 0", "<schema> 9", "<padding> 7", "<swapped>", "<end>"),
    ]


@both_modes
def test_every_example_comes_back(examples, relative):
    tokens = examples.tokens(relative=relative)
    assert tokens.names == examples.modules.index.tolist() and len(tokens) > 100
    for module in examples:
        back = tokens.module(module.name)
        assert (back.name, back.to_bytes()) == (module.name, module.to_bytes())


def test_only_results_tell_the_numbering(sample):
    corpus = spvnb.concat(sample)

    def without_results(modules):
        tokens = modules.tokens(relative=True)
        text = Tokens.spell(tokens.flat)
        return re.sub(r"(0x\w+\+ )*%new\S+|<bound>.*\n", "", text)

    assert without_results(corpus.remap(Remap.MAP_ALL)) == without_results(corpus)
    counts = corpus.remap(Remap.NONE, dense=True).tokens(relative=True).counts
    assert counts.query("kind == 'result' and count > 0").name.tolist() == ["%new+1"]


WORDS = st.one_of(
    st.integers(0, 6),
    st.integers(0, 2**32 - 1),
    st.sampled_from([32, 64, 255, 256, 511, 512, 1023, 1024, 65536, 0x3F800000, 2**32 - 1]),
    st.binary(min_size=4, max_size=4).map(lambda data: int.from_bytes(data) & 0x7F00FFFF),
)
# Names, imports, extended instructions, number types, constants, masks, switches and functions.
OPCODES = st.sampled_from([5, 11, 12, 17, 21, 22, 43, 52, 54, 56, 61, 71, 129, 245, 248, 251])
INSTRUCTIONS = st.tuples(OPCODES | st.integers(0, 65535), st.lists(WORDS, min_size=2, max_size=7))


def readable(data):
    try:
        return spvnb.read(data)
    except SpirvError:
        return None


@settings(max_examples=200, deadline=None, derandomize=True)
@given(
    st.lists(st.tuples(st.integers(0, 13), INSTRUCTIONS), max_size=10),
    st.tuples(WORDS, WORDS, WORDS, WORDS),
    st.booleans(),
    st.integers(0, 9),
)
def test_whatever_loads_comes_back(insertions, header, is_swapped, padding):
    shader = spvnb.assemble(SHADER)._batch
    rows = map(shader.instruction_words, range(len(shader.opcodes)))
    body = [(first & 0xFFFF, *operands) for first, *operands in rows]
    for place, (opcode, operands) in insertions:
        longer = [*body[:place], (opcode, *operands), *body[place:]]
        body = longer if readable(binary(*longer)) else body
    data = binary(*body, header=header)
    data = (swapped(data) if is_swapped else data) + bytes(padding)
    corpus = spvnb.load({"a": binary(), "b": data, "c": data})
    for relative in (False, True):
        tokens = corpus.tokens(relative=relative)
        assert tokens.module("c").to_bytes() == data
        assert tokens["b"].tolist() == tokens["c"].tolist()


@both_modes
def test_extremes_come_back(relative):
    many_bits = [(71, 2**32 - 1, 40, 0x7001F)] * 50  # over five tokens a word
    huge = [(54, 2**32 - 1, 2**32 - 1, 15, 2**32 - 1), (56,)] * 2
    far = [(54, 1, 1, 0, 1), *[(1, 1000 - at, 2 + at) for at in range(999)], (56,)]
    for body in ([], many_bits, huge, far, [(60000, *[0xFFFFFFFF] * 65534)]):
        data = binary(*body, header=(2**32 - 1,) * 4)
        assert (
            spvnb.concat([spvnb.read(data)]).tokens(relative=relative).module(0).to_bytes() == data
        )


def test_a_sample_needs_no_bound_and_may_be_padded(also_validate):
    text = (
        "OpCapability Capability.Shader OpMemoryModel AddressingModel.Logical MemoryModel.GLSL450 "
        r"OpEntryPoint ExecutionModel.Vertex %#2 'f' '\x00' OpTypeVoid %new+1 "
        "OpTypeFunction %new+1 %#0 OpFunction %#0 %new+1 FunctionControl.None %#1 "
        "OpLabel %new+1 OpBranch %+0 OpLabel %new+1 OpReturn OpFunctionEnd"
    )
    module = Tokens.decode(tokens_of(f"<pad> {HEADER} {text} <end> <pad> <pad>"), name="sample")
    assert (module.name, module.words[3], module.words[-5]) == ("sample", 6, 5)
    also_validate(module.to_bytes())


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("<pad>", "there are no tokens"),
        ("OpNop <end>", "token 0 (OpNop): a module starts with <begin>"),
        ("<begin> 0 <end>", "token 2 (<end>): a version and a generator"),
        ("<begin> 0 %1 <end>", "token 2 (%1): a version and a generator"),
        (HEADER + "0 <end>", "token 3 (0): a version and a generator"),
        (HEADER + "OpNop <pad>", "token 3 (OpNop): the sequence is cut off"),
        (HEADER + "<end> <pad> <begin>", "token 5 (<begin>): only <pad> may follow"),
        (HEADER + "OpNop <mask> <end>", "token 4 (<mask>): it cannot stand inside"),
        (HEADER + "OpNop 0x100+ OpNop <end>", "token 5 (OpNop): it cannot follow"),
        (HEADER + "OpNop | Dim.1D <end>", "token 4 (|): it cannot follow"),
        (HEADER + "<bound> <end>", "token 4 (<end>): it cannot follow"),
        (HEADER + "OpName %1 'a' <end>", "token 6 (<end>): the string before it lacks"),
        (HEADER + "<opcode> 0x10000+ 0 <end>", "token 5 (0): the value is out of range"),
        (HEADER + "<padding> 0xff000000+ 0 <end>", "token 5 (0): the value is out of range"),
        (HEADER + "OpNop 0xff000000+ 0x1000000+ 0 <end>", "token 5 (0x1000000+): the value is"),
        (HEADER + "OpTypeVoid %new-1 <end>", "token 4 (%new-1): the value is out of range"),
        (HEADER + "OpBranch %-1 <end>", "token 4 (%-1): it refers to a result"),
        (HEADER + "OpTypeVoid %new+1 OpBranch %#1 <end>", "token 6 (%#1): it refers to a result"),
        (HEADER + "OpNop OpLoad 0x500+ %1 <end>", "token 4 (OpLoad): OpLoad lacks a required"),
    ],
)
def test_what_spells_no_module_names_the_token(text, message):
    with pytest.raises(SpirvError, match=re.escape(f"<tokens>: {message}")):
        Tokens.decode(tokens_of(text))


def test_what_is_too_long_or_no_tokens_at_all_is_refused():
    for sequence, message in [
        (tokens_of(HEADER + "OpNop " + "0 " * 65535 + "<end>"), "token 3 .* more than 65,535"),
        ([1, 7102], "token 1 is 7102, but the vocabulary goes from 0 to 7101"),
        ([1, -100], "token 1 is -100"),
        ([[1, 2]], r"one sequence of integers, not int64 of shape \(1, 2\)"),
        ([[1], [1, 2]], "one sequence of integers"),
        ([1.0], "not float64"),
        ([], "there are no tokens"),
    ]:
        with pytest.raises(SpirvError, match=message):
            Tokens.decode(sequence)


@settings(max_examples=300, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.integers(1, 80), st.integers(0, 10) | st.integers(0, 7101))))
def test_a_damaged_sequence_gives_a_module_or_an_error_with_its_place(changes):
    sequence = spvnb.concat([spvnb.assemble(SHADER)]).tokens(relative=True)[0].copy()
    for place, token in changes[:3]:
        sequence[place % len(sequence)] = token
    try:
        module = Tokens.decode(sequence)
    except SpirvError as error:
        outcome = re.match(r"token \d+ \(", error.cause)
    else:
        outcome = spvnb.concat([module]).tokens().module(0).to_bytes() == module.to_bytes()
    assert outcome


def test_arrays_columns_and_counts(examples):
    corpus = examples.sample(5).assign(label=[3, 1, 4, 1, 5])
    tokens = corpus.tokens()
    assert (tokens.flat.dtype, tokens.offsets.dtype) == (np.uint16, np.int64)
    assert np.array_equal(np.concatenate(list(tokens)), tokens.flat)
    assert np.flatnonzero(tokens.flat == tokens.begin).tolist() == tokens.offsets[:-1].tolist()
    assert np.array_equal(tokens[-1], spvnb.concat([corpus[4]]).tokens()[corpus[4].name])
    assert tokens.modules.equals(corpus.modules[["label"]])
    assert tokens.module(2).modules.label.tolist() == [4]
    opcodes = tokens.counts.query("kind == 'opcode' and count > 0").set_index("name")["count"]
    assert opcodes.to_dict() == corpus.stats.opcodes().set_index("opcode")["count"].to_dict()
    assert corpus[0].name in tokens and "other" not in tokens
    assert repr(tokens).startswith("<spvnb.Tokens of 5 modules, ")
    with pytest.raises(ValueError, match="read-only"):
        tokens[0][0] = 0
    with pytest.raises(SpirvError, match="no module is named 'other'"):
        tokens.module("other")
    with pytest.raises(IndexError, match="no module 5 in tokens of 5"):
        tokens[5]
    with pytest.raises(SpirvError, match="relative must be True or False"):
        corpus.tokens(relative="no")


@both_modes
def test_a_scan_gives_what_a_load_gives(examples, tmp_path, relative):
    corpus = examples.sample(12).assign(label=range(12))
    corpus.save(tmp_path / "saved")
    tokens = spvnb.scan(tmp_path / "saved", partition_bytes=4000).tokens(relative=relative)
    loaded = corpus.tokens(relative=relative)
    assert np.array_equal(tokens.flat, loaded.flat)
    assert np.array_equal(tokens.offsets, loaded.offsets)
    assert tokens.modules.equals(loaded.modules)
