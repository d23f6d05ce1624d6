"""What holds for every entry of the table, and what it gives where results are undefined."""

from math import inf, nan

import numpy as np
import pytest
from helpers import vulkan_cases, worked_cases
from helpers.operands import LANES, Case, identical, numeric
from hypothesis import given, settings
from hypothesis import strategies as st

import spvnb
from spvnb.grammar.effects import RESULT_BY_POINTER
from spvnb.ir.semantics.table import NAMES, evaluator

ON_LAVAPIPE = [case for cases in vulkan_cases.SUBJECTS.values() for case in cases]
CASES = ON_LAVAPIPE + [case for cases in worked_cases.SUBJECTS.values() for case in cases]
WHOLE_VECTORS = "length distance normalize faceforward reflect refract std:select".split()
SMALLEST = -(2**31)


def test_every_entry_has_a_case():
    assert {case.name for case in CASES} == NAMES > RESULT_BY_POINTER
    assert {x for x in NAMES if x.startswith("GLSL")} <= {case.name for case in ON_LAVAPIPE}


def test_it_lacks_only_what_needs_more_than_its_operands():
    grammar = spvnb.assemble("OpNop")._batch.grammar
    classes = ("Arithmetic", "Bit", "Relational_and_Logical", "Conversion")
    names = {each.name for each in grammar.core.by_value.values() if each.opclass in classes}
    for known in grammar.sets:
        if known.name in ("GLSL.std.450", "OpenCL.std", "SPV_AMD_shader_trinary_minmax"):
            names |= {f"{known.name}:{each.name}" for each in known.by_value.values()}
    elsewhere = "Ptr Cooperative INTEL QCOM Interpolate vload vstore printf prefetch".split()
    lacking = {name for name in names - NAMES if not any(word in name for word in elsewhere)}
    assert lacking == {"GLSL.std.450:IMix"}  # Its number is reserved, and it has no meaning.
    assert evaluator("OpLoad", numeric("f4")) is None


def random_bits(random, text, lanes):
    """Any pattern at all: denormals, and indices and counts that are far too large."""
    dtype, shape = numeric(text)
    octets = random.integers(2 if dtype.kind == "b" else 256, size=(*shape, lanes * dtype.itemsize))
    value = octets.astype(np.uint8).view(dtype)
    if dtype.kind == "f":  # Whether a minimum ignores a signalling NaN is up to the C library.
        value[np.isnan(value)] = nan
    return value


def agree(case, a, b):
    """The sign of the minimum of two zeros is up to the processor."""
    return (identical(a, b) | case.details.get("signless", False) & (a == b)).all()


@settings(max_examples=4)
@given(st.integers(0, 2**32), st.sampled_from([3, 2, 4, 19]), st.booleans())
def test_results_have_their_type_and_lanes_are_independent(seed, lanes, is_wild):
    random = np.random.default_rng(seed)
    for case in CASES:
        chosen = random.integers(LANES, size=lanes)
        operands = [x[..., chosen] for x in case.operands()]
        if is_wild:
            operands = [random_bits(random, text, lanes) for text in case.types]
        mixed = [x[..., :1] if random.random() < 0.5 else x for x in operands]
        repeated = [x if x.shape[-1] > 1 else np.repeat(x, lanes, axis=-1) for x in mixed]
        for each in *mixed, *repeated:
            each.flags.writeable = False
        results = map(case.evaluate, (repeated, mixed, [x[..., -1:] for x in mixed]))
        for (dtype, shape), full, shared, last in zip(case.results, *results, strict=True):
            assert full.dtype == shared.dtype == last.dtype == dtype, case
            assert (full.shape, last.shape) == ((*shape, lanes), (*shape, 1)), case
            assert shared.shape in (full.shape, last.shape), case
            assert agree(case, full, shared) and agree(case, full[..., -1:], last), case


@given(st.data())
@settings(max_examples=3)
def test_the_sign_of_a_type_changes_no_bits(data):
    other = str.maketrans("iu", "ui")
    chosen = data.draw(st.lists(st.integers(0, LANES - 1), min_size=16, max_size=16, unique=True))
    for case in CASES:
        operands = [x[..., chosen] for x in case.operands()]
        turned = [x.view(x.dtype.str.translate(other)) for x in operands]
        expected = case.evaluate(operands)
        flipped = Case(case.name, case.signature.translate(other), case.details)
        for a, b in zip(expected, flipped.evaluate(turned), strict=True):
            assert b.dtype.str == a.dtype.str.translate(other), case
            assert identical(a, b.view(a.dtype)).all(), case


def test_a_scalar_operation_takes_vectors():
    for case in CASES:
        is_scalar = "x" not in case.signature and not case.literals
        if is_scalar and not any(word in case.name.lower() for word in WHOLE_VECTORS):
            operands = [x[-6:] for x in case.operands()]
            results = ",".join(f"{each}x2" for each in case.signature.split(" = ")[0].split(","))
            on_vectors = Case(case.name, f"{results} = ", case.details)
            vectors = on_vectors.evaluate([x.reshape(2, 3) for x in operands])
            for a, b in zip(case.evaluate(operands), vectors, strict=True):
                assert b.shape == (2, 3) and agree(case, a, b.ravel()), case


@pytest.mark.parametrize(
    ("name", "signature", "operands", "expected"),
    [
        ("OpUDiv", "u4 = u4 u4", (7, 0), 0),
        ("OpSDiv", "i4 = i4 i4", (-7, 0), 0),
        ("OpSDiv", "i4 = i4 i4", (SMALLEST, -1), SMALLEST),
        ("OpSRem", "i4 = i4 i4", (SMALLEST, -1), 0),
        ("OpSMod", "i4 = i4 i4", (SMALLEST, -1), 0),
        ("OpShiftLeftLogical", "u4 = u4 i4", (1, 32), 0),
        ("OpShiftRightArithmetic", "i4 = i4 i4", (-8, -1), -1),
        ("OpConvertFToS", "i4 = f4", (inf,), 2**31 - 1),
        ("OpConvertFToS", "i4 = f4", (nan,), 0),
        ("OpConvertFToU", "u4 = f4", (-5.0,), 0),
        ("OpVectorExtractDynamic", "f4 = f4x2 i4", ([1, 2], 2), 0),
        ("OpVectorExtractDynamic", "f4 = f4x2 i4", ([1, 2], -1), 0),
        ("OpVectorInsertDynamic", "f4x2 = f4x2 f4 i4", ([1, 2], 9, -1), [1, 2]),
        ("OpVectorShuffle", "f4x2 = f4x2 f4x2 4294967295 3", ([1, 2], [3, 4]), [0, 4]),
    ],
)
def test_what_is_undefined_is_tame(name, signature, operands, expected):
    case = Case(name, signature, {})
    types = [numeric(text).dtype for text in case.types]
    [result] = case.evaluate(
        [np.array(*each)[..., None] for each in zip(operands, types, strict=True)]
    )
    assert result[..., 0].tolist() == expected
