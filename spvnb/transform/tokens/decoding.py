"""Any sequence of integers as a module, or an error that names the token at fault.

It checks that the tokens make words and that the words decode, and not that the module is valid.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from spvnb.binary.batch import Batch
from spvnb.binary.decoder import HEADER_WORDS, MAGIC
from spvnb.binary.decoding import decode_one
from spvnb.support.errors import MAX_MODULE_BYTES, SpirvError
from spvnb.support.kernels import kernel, subkernel
from spvnb.transform.tokens.vocabulary import (
    AHEAD,
    BACK,
    BEGIN,
    BOUND,
    BYTE,
    EMBEDDED,
    END,
    HIGH,
    ID,
    INSTRUCTION,
    NAMED,
    NEW_DOWN,
    NEW_UP,
    NTH,
    NUMBER,
    OPCODE,
    OR,
    PAD,
    PADDING,
    SCHEMA,
    SWAPPED,
    token_set,
)

Integers = NDArray[np.int64]

_CAUSES = (
    "",
    "it cannot stand inside a module",
    "it cannot follow the token before it",
    "the string before it lacks its closing '\\x00'",
    "the value is out of range",
    "a version and a generator, and no more, come between <begin> and the first instruction",
    "its instruction has more than 65,535 words",
    "it refers to a result that the module does not have",
)
_NO_FAULT, _STRAY, _MISPLACED, _OPEN_STRING, _RANGE, _HEADER, _TOO_LONG, _NO_RESULT = range(8)
_LARGEST_WORD, _LARGEST_HALF = 0xFFFFFFFF, 0xFFFF
_NONE = -1


class Output(NamedTuple):
    words: Integers
    origins: Integers
    """For each word, the place of the token that gave it."""
    ranks: Integers
    """For each word, the rank of the result that it refers to, or `_NONE`."""
    results: Integers
    settings: Integers
    """By marker, such as BOUND: what it gave."""


def checked_tokens(sequence: ArrayLike, source: str | None = None) -> NDArray[Any]:
    """As a flat array, all of whose values are in the vocabulary."""
    try:
        tokens = np.asarray(sequence)
    except (ValueError, TypeError) as error:
        raise SpirvError(f"tokens are one sequence of integers: {error}", source=source) from error
    if tokens.ndim != 1 or (len(tokens) and tokens.dtype.kind not in "iu"):
        cause = f"tokens are one sequence of integers, not {tokens.dtype} of shape {tokens.shape}"
        raise SpirvError(cause, source=source)
    size = len(token_set().names)
    if len(tokens) and not 0 <= tokens.min() <= tokens.max() < size:
        place = np.argmax((tokens < 0) | (tokens >= size))
        cause = f"token {place} is {tokens[place]}, but the vocabulary goes from 0 to {size - 1}"
        raise SpirvError(cause, source=source)
    return tokens.astype(np.uint16, copy=False)


def decode(name: str, sequence: ArrayLike, headers: str | None) -> Batch:
    """The module from BEGIN to END. Only PAD may stand before or after it."""
    tokens, known = checked_tokens(sequence, name), token_set()

    def refuse(place: Any, cause: str) -> SpirvError:
        return SpirvError(f"token {place} ({known.names[tokens[place]]}): {cause}", source=name)

    used, ends = np.flatnonzero(tokens != PAD), np.flatnonzero(tokens == END)
    if not len(used):
        raise SpirvError("there are no tokens, apart from any <pad>", source=name)
    if tokens[used[0]] != BEGIN:
        raise refuse(used[0], "a module starts with <begin>")
    if not len(ends):
        raise refuse(used[-1], "the sequence is cut off here, with no <end>")
    if used[-1] != ends[0]:
        raise refuse(used[used > ends[0]][0], "only <pad> may follow <end>")

    columns = np.zeros((4, len(tokens) + HEADER_WORDS), np.int64)
    out = Output._make([*columns, np.zeros(SWAPPED + 1, np.int64)])
    out.ranks[:] = out.settings[BOUND] = _NONE
    actions, values = known.actions[tokens], known.values[tokens]
    fault, place, count = _decode(actions, values, int(used[0]) + 1, out)
    if fault != _NO_FAULT:
        raise refuse(place, _CAUSES[fault])

    words = out.words[:count].astype(np.uint32)
    stored = words.byteswap() if out.settings[SWAPPED] else words
    try:
        return decode_one(name, stored.tobytes() + bytes(int(out.settings[PADDING])), headers)
    except SpirvError as error:
        raise refuse(out.origins[error.offset or 0], error.cause) from None


@kernel
def _decode(actions: Integers, values: Integers, first: int, out: Output) -> tuple[int, int, int]:
    """Gives a fault, the place of its token, and the number of words."""
    words, origins, ranks, results, settings = out
    words[0], count = MAGIC, 1
    start = 0  # of the instruction; 0 in the header
    marker = _NONE  # the one that waits for its value
    high = string_bytes = largest_id = last_result = num_results = earlier_results = 0
    for place in range(first, len(actions)):
        action, value, before = actions[place], high + values[place], actions[place - 1]
        if string_bytes and action != BYTE:
            return _OPEN_STRING, place, count
        if not _may_follow(action, before, marker):
            return _MISPLACED, place, count
        if value > _LARGEST_WORD:
            return _RANGE, place, count
        high = value if action == HIGH else 0
        if action == HIGH:
            continue
        waiting, marker = marker, _NONE

        if action == END or waiting == OPCODE or (action == INSTRUCTION and waiting != EMBEDDED):
            if start:
                if count - start > _LARGEST_HALF:
                    return _TOO_LONG, origins[start], count
                words[start] |= count - start << 16
            elif count == 3:
                count = HEADER_WORDS
            else:
                return _HEADER, place, count
            if action == END:
                break
            if value > _LARGEST_HALF:
                return _RANGE, place, count
            start, earlier_results = count, num_results
        elif waiting == OR:
            words[count - 1] |= value
            continue
        elif BOUND <= waiting <= PADDING:
            if waiting == PADDING and value > MAX_MODULE_BYTES - 4 * count:
                return _RANGE, place, count
            settings[waiting] = value
            continue
        elif action == SWAPPED:
            settings[SWAPPED] = 1
            continue
        elif action < OR:
            return _STRAY, place, count
        elif action < SWAPPED:
            marker = action
            continue
        elif not start and (count == 3 or action not in (NUMBER, NAMED)):
            return _HEADER, place, count
        elif action == BYTE:
            shift, string_bytes = 8 * string_bytes, (string_bytes + 1) % 4 if value else 0
            if shift:
                words[count - 1] |= value << shift
                continue
        elif action == ID:
            largest_id = max(largest_id, value)
        elif action in (NEW_UP, NEW_DOWN):
            value = last_result = last_result + (value if action == NEW_UP else -value)
            if not 0 <= value <= _LARGEST_WORD:
                return _RANGE, place, count
            results[num_results], largest_id = value, max(largest_id, value)
            num_results += 1
        elif action in (NTH, BACK, AHEAD):
            if action != NTH:
                value = earlier_results + (value if action == AHEAD else -value)
            if value < 0:
                return _NO_RESULT, place, count
            ranks[count] = value
        words[count], origins[count] = value, place
        count += 1

    for index in range(count):
        if ranks[index] >= num_results:
            return _NO_RESULT, origins[index], count
        if ranks[index] != _NONE:
            words[index] = results[ranks[index]]
    words[3] = min(largest_id + 1, _LARGEST_WORD) if settings[BOUND] == _NONE else settings[BOUND]
    words[4] = settings[SCHEMA]
    return _NO_FAULT, 0, count


@subkernel
def _may_follow(action: int, before: int, marker: int) -> bool:
    if marker == OR:
        return action == NAMED
    if marker == EMBEDDED:
        return action == INSTRUCTION
    if marker != _NONE:
        return action in (NUMBER, HIGH)
    if before == HIGH:
        return action == HIGH or NUMBER <= action <= NEW_DOWN
    return action != OR or before == NAMED
