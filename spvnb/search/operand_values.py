"""Which operands have a given value or type, and which results must be equal to one another."""

import math
import re

import numpy as np

from spvnb.analysis.values.equal_loads import equal_loads, plain_accesses
from spvnb.analysis.values.sources import source_rows
from spvnb.analysis.values.ssa.inlining import inlined
from spvnb.binary import numbers
from spvnb.binary.batch import Batch, per_batch
from spvnb.binary.distinct import distinct
from spvnb.binary.literals import raw_strings, typed_bits
from spvnb.grammar import Op
from spvnb.grammar.machine import TYPED_NUMBER
from spvnb.grammar.opcodes import CHAINS
from spvnb.ir.hashing import hash_in_order, mix
from spvnb.ir.type_names import type_names
from spvnb.support.arrays import Indices, Mask, Rows, Words, lookup, spans

_MAX_ROUNDS = 16
_SELECTING = (*CHAINS, Op.CompositeExtract, Op.VectorShuffle)


def constants_equal(batch: Batch, value: bool | int | float) -> Mask:
    """By row, and False for row -1: is it this scalar, or a vector with this in every lane?"""
    marks = np.zeros(len(batch.opcodes) + 1, np.bool_)
    if isinstance(value, bool):
        marks[batch.rows_of(Op.ConstantTrue if value else Op.ConstantFalse)] = True
        kinds = [Op.TypeBool]
    else:
        rows = batch.rows_of(Op.Constant)
        marks[rows] = _numbers_equal(batch, batch.operand_starts[rows] + 2, value)
        kinds = [Op.TypeFloat] + [Op.TypeInt] * isinstance(value, int)

    suits = np.zeros(len(marks), np.bool_)
    suits[batch.rows_of(*kinds)] = True
    vectors = batch.rows_of(Op.TypeVector)
    suits[vectors] = suits[batch.definition_at(vectors, 1)]
    if not value:
        nulls = batch.rows_of(Op.ConstantNull)
        marks[nulls] = suits[batch.definition_at(nulls, 0)]
    # Unoptimised code builds vec3(0.0) where it is used.
    rows = batch.rows_of(
        Op.ConstantComposite, Op.ConstantCompositeReplicateEXT, Op.CompositeConstruct
    )
    rows = rows[suits[batch.definition_at(rows, 0)]]
    firsts, ends = batch.operand_starts[rows] + 2, batch.operand_starts[rows + 1]
    owners, lanes = spans(firsts, ends)
    others = np.bincount(owners[~marks[batch.definitions[lanes]]], minlength=len(rows))
    marks[rows] = (others == 0) & (firsts < ends)
    return marks


def literals_equal(batch: Batch, operands: Rows, value: bool | int | float | bytes) -> Mask:
    """For each operand: is it a literal of this value?"""
    machine, roles = batch.machine, batch.roles[operands]
    equal = np.zeros(len(operands), np.bool_)
    if isinstance(value, bytes):
        strings = machine.is_string[roles]
        equal[strings] = np.array(raw_strings(batch, operands[strings])) == np.array(value, object)
    elif not isinstance(value, bool):
        typed = machine.roles_of_kind(TYPED_NUMBER)[roles]
        equal[typed] = _numbers_equal(batch, operands[typed], value)
        plain = ~(typed | machine.is_id[roles] | machine.is_string[roles])
        if isinstance(value, int) and -(1 << 31) <= value < 1 << 32:
            equal[plain] = batch.operand_words(operands[plain]) == value % (1 << 32)
    return equal


def _numbers_equal(batch: Batch, operands: Rows, value: int | float) -> Mask:
    formats, bits = typed_bits(batch, operands)
    equal = np.zeros(len(operands), np.bool_)
    for number_format in np.unique(formats).tolist():
        family, width = divmod(number_format, 1 << 16)
        chosen = formats == number_format
        if family in (numbers.UNSIGNED, numbers.SIGNED):
            # By bits, as OpenCL kernels have only unsigned types, and -1 should find theirs.
            if isinstance(value, int) and width <= 64 and -(1 << width - 1) <= value < 1 << width:
                equal[chosen] = bits[chosen] == value % (1 << width)
        elif (values := numbers.typed_values(number_format, bits[chosen])) is not None:
            with np.errstate(all="ignore"):
                rounded = float(np.array(float(value)).astype(values.dtype))
                if (rounded == 0, math.isinf(rounded)) == (value == 0, math.isinf(value)):
                    equal[chosen] = values.astype(np.float64) == rounded
    return equal


def has_type(batch: Batch, rows: Rows, expression: str) -> Mask:
    """For each row: does the name of its result's type, without spaces, match? Row -1 has none."""
    codes, names = type_names(batch)
    fits = re.compile(expression).fullmatch
    marks = [fits(name.replace(" ", "")) is not None for name in names.to_pylist()]
    typed = (rows >= 0) & (batch.scopes.type_id[rows] != 0)
    typed[typed] = np.array([*marks, False])[lookup(codes, batch.definition_at(rows[typed], 0))]
    mask: Mask = typed
    return mask


@per_batch
def merged_ids(batch: Batch) -> Words:
    """By row: its result id or, if it only reads again what an earlier row did, that row's.

    Loads are one where `equal_loads` says so. Like parts that are picked from them are one too.
    """
    tokens, loads = mix(np.arange(len(batch.opcodes))), plain_accesses(batch, Op.Load)
    selecting = batch.rows_of(*_SELECTING)
    seeds = batch.modules_at(selecting).astype(np.uint64)
    for _ in range(_MAX_ROUNDS):  # once two loads of `i` are one, so are two of `a[i]`
        repeats, firsts = equal_loads(batch, loads, tokens)
        is_settled = np.array_equal(tokens[repeats], tokens[firsts])
        tokens[repeats] = tokens[firsts]
        hash_in_order(batch, selecting, tokens, seeds, np.ones(len(selecting), np.bool_))
        if is_settled:
            break
    rows = np.sort(np.concatenate([batch.rows_of(Op.Load), selecting]))
    codes, leaders = distinct((tokens[rows] >> np.uint64(1)).view(np.int64))
    ids = batch.scopes.result_id.copy()
    ids[rows] = ids[rows[leaders[codes]]]
    return ids


@per_batch
def certain_sources(batch: Batch) -> Indices:
    """`source_rows` where sharing a source means being equal, and elsewhere the row itself.

    `f(a)` and `f(b)` both have their source in `f`, which makes another value for each call.
    """
    sources, functions = source_rows(batch), batch.scopes.function
    is_made_once = np.bincount(inlined(batch).rows, minlength=len(sources)) <= 1
    is_certain = is_made_once[sources] | (functions[sources] == functions)
    return np.where(is_certain, sources, np.arange(len(sources), dtype=np.int32))
