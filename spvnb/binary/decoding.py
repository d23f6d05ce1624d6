"""Bytes to a `Batch`, with a located error for each module that cannot be decoded."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import compress, repeat

import numpy as np
from numpy.typing import NDArray

from spvnb.binary import decoder
from spvnb.binary.batch import Batch
from spvnb.binary.decoder import HEADER_WORDS, MAGIC
from spvnb.binary.id_table import new_id_table
from spvnb.grammar import Grammar, grammar_at, machine_at
from spvnb.support.arrays import Rows, Words, pooled_columns, pooled_empty
from spvnb.support.errors import MAX_MODULE_BYTES, SpirvError

PROVISIONAL_VERSION = 99
_NATIVE_MAGIC = np.uint32(MAGIC).tobytes()
_SWAPPED_MAGIC = _NATIVE_MAGIC[::-1]


def decode_one(name: str, data: bytes | Words, headers: str | None) -> Batch:
    """One module, from bytes or native words, or its error raised."""
    batch, errors = decode([name], [data if isinstance(data, bytes) else data.tobytes()], headers)
    if errors:
        raise errors[0]
    return batch


def decode(
    names: Sequence[str], binaries: Sequence[bytes], headers: str | None
) -> tuple[Batch, dict[int, SpirvError]]:
    """The modules that decode, in order, and the errors of the others by their index."""
    errors: dict[int, SpirvError] = {}
    sizes = np.fromiter(map(len, binaries), np.int64, len(binaries))
    swapped = np.zeros(len(binaries), np.bool_)
    native = list(binaries)
    usual = np.fromiter(map(bytes.startswith, binaries, repeat(_NATIVE_MAGIC)), np.bool_)
    usual &= (sizes % 4 == 0) & (sizes >= 4 * HEADER_WORDS) & (sizes <= MAX_MODULE_BYTES)
    for index in np.flatnonzero(~usual).tolist():
        swapped[index] = binaries[index].startswith(_SWAPPED_MAGIC)
        try:
            native[index] = _native_words(names[index], binaries[index])
        except SpirvError as error:
            errors[index], native[index] = error, b""

    tried = np.delete(np.arange(len(names)), list(errors))
    batch, faults = decode_words(
        [names[index] for index in tried.tolist()] if errors else names,
        _joined(native, int((sizes[tried] // 4).sum())),
        sizes[tried] // 4,
        lambda turn: np.frombuffer(native[tried[turn]], np.uint32),
        headers,
    )
    errors |= {int(tried[turn]): error for turn, error in faults.items()}
    kept = np.delete(tried, list(faults))
    batch = replace(batch, swapped=swapped[kept], padding=batch.padding + sizes[kept] % 4)
    return batch, dict(sorted(errors.items()))


def decode_words(
    names: Sequence[str],
    words: Words,
    lengths: NDArray[np.int64],
    original: Callable[[int], Words],
    headers: str | None,
) -> tuple[Batch, dict[int, SpirvError]]:
    """As `decode`, for modules of these lengths, with sound headers, that lie one after another.

    The batch takes `words` over. A module with a fault is overwritten there, so its error is
    explained from the words that `original` gives for its index.
    """
    out, outcomes = _run_decoder(words, lengths, headers)
    decoded, errors = outcomes.faults == decoder.NO_FAULT, {}
    for index in np.flatnonzero(~decoded).tolist():
        offset = int(outcomes.fault_offsets[index])
        cause = _explain(int(outcomes.faults[index]), offset, original(index), grammar_at(headers))
        errors[index] = SpirvError(cause, source=names[index], offset=offset)

    word_starts = np.append(np.int32(0), outcomes.word_ends[decoded])
    instruction_starts = np.append(np.int32(0), outcomes.instruction_ends[decoded])
    rows = instruction_starts[-1]
    batch = Batch(
        headers,
        words[: word_starts[-1]],
        list(compress(names, decoded) if errors else names),
        word_starts,
        instruction_starts,
        np.zeros(len(word_starts) - 1, np.bool_),
        4 * (lengths[decoded] - np.diff(word_starts)),
        out.offsets[:rows].view(np.int32),
        out.opcodes[:rows],
        out.contexts[:rows],
        out.operand_starts[: rows + 1].view(np.int32),
        out.roles[: out.operand_starts[rows]],
    )
    return batch, errors


def only_modules(batch: Batch, modules: Rows) -> Batch:
    """These modules as a batch of their own, for costly work that the others do not need."""
    chosen = modules.tolist()
    names, binaries = [batch.names[at] for at in chosen], list(map(batch.to_bytes, chosen))
    return decode(names, binaries, batch.headers)[0]


def _native_words(name: str, data: bytes) -> bytes:
    def refuse(cause: str, offset: int) -> SpirvError:
        return SpirvError(cause, source=name, offset=offset)

    whole = len(data) // 4
    if not data.startswith((_NATIVE_MAGIC, _SWAPPED_MAGIC)):
        raise refuse("not SPIR-V: it does not start with the magic number 0x07230203", 0)
    if len(data) > MAX_MODULE_BYTES:
        raise refuse(f"larger than the limit of {MAX_MODULE_BYTES >> 20} MiB for a module", 0)
    if whole < HEADER_WORDS:
        raise refuse(f"cut off in the header, after {len(data)} of 20 bytes", whole)
    if any(data[4 * whole :]):
        raise refuse(
            f"cut off or damaged: {len(data)} bytes are not a whole number of words", whole
        )
    words = np.frombuffer(data, np.uint32, whole)
    return (words if words[0] == MAGIC else words.byteswap()).tobytes()


def _joined(binaries: list[bytes], total_words: int) -> Words:
    words = pooled_empty(total_words, np.uint32)
    target, end = words.view(np.uint8).data, 0
    for data in binaries:
        start, end = end, end + len(data)
        target[start:end] = data
    return words


def _run_decoder(
    words: Words, lengths: NDArray[np.int64], headers: str | None
) -> tuple[decoder.Columns, decoder.Outcomes]:
    count, total = len(lengths), len(words)
    framing = decoder.Framing(
        word_starts=np.append(0, np.cumsum(lengths)).astype(np.uint32),
        instruction_starts=np.zeros(count + 1, np.uint32),
        ends=np.empty(count, np.uint32),
        offsets=pooled_empty(total, np.uint32),
    )
    decoder.find_instructions(words, framing)

    rows = int(framing.instruction_starts[-1])
    out = decoder.Columns._make(
        pooled_columns(
            (rows, rows, rows, rows + 1, total - rows),  # An operand takes a word at least.
            (np.uint32, np.uint16, np.int32, np.uint32, np.uint16),
        )
    )
    scratch = decoder.Scratch(
        result_ids=pooled_empty(rows, np.uint32),
        ids=new_id_table(int(np.diff(framing.instruction_starts).max(initial=0))),
        stack=np.empty(decoder.STACK_DEPTH, np.uint32),
    )
    outcomes = decoder.Outcomes(*np.empty((4, count), np.int32))
    machine = machine_at(headers)
    tables = decoder.Tables._make(getattr(machine, name) for name in decoder.Tables._fields)
    decoder.decode_modules(words, framing, tables, scratch, out, outcomes)
    return out, outcomes


def _explain(fault: int, place: int, words: Words, grammar: Grammar) -> str:
    count, opcode = divmod(int(words[place]), 1 << 16)
    name = grammar.opcode_name(opcode)
    if fault == decoder.OPEN_FUNCTION:
        cause = f"function %{words[place + 2]} is never closed by OpFunctionEnd"
    elif fault == decoder.OPEN_BLOCK:
        cause = f"block %{words[place + 1]} is never closed by a branch or other terminator"
    else:
        left = len(words) - place
        cause = {
            decoder.ZERO_WORD_COUNT: f"{name} has a word count of 0",
            decoder.PAST_THE_END: f"{name} runs past the end: it has {count} words, {left} remain",
            decoder.UNTERMINATED_STRING: f"{name} has an unterminated string",
            decoder.MISSING_OPERAND: f"{name} lacks a required operand: its word count is {count}",
            decoder.RESULT_ID_ZERO: f"{name} has result id 0",
        }[fault]
    if words[1] == PROVISIONAL_VERSION:
        return f"this is provisional SPIR-V (version 99), whose opcodes differ from 1.0: {cause}"
    return cause
