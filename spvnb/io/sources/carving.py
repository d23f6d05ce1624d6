"""Finding modules inside any binary file.

A module does not state its length, so its end is found by following the word counts for as long as
the instructions keep to the outline of a module: a preamble, declarations, then whole functions.
"""

import re
import struct
from collections.abc import Iterator

from spvnb.binary.diagnosis import BIG_MAGIC, LITTLE_MAGIC
from spvnb.io.sources.model import TOO_LARGE, Failure, Found, failure
from spvnb.io.sources.streams import Stream
from spvnb.support.errors import MAX_MODULE_BYTES

_MAGIC = re.compile(re.escape(LITTLE_MAGIC) + b"|" + re.escape(BIG_MAGIC))
_MAGIC_WORD = int.from_bytes(LITTLE_MAGIC, "little")
_HEADER_BYTES = 20
_MAX_PREAMBLE = 1024  # instructions; it keeps the cost of a false start small
_MAX_OPCODE = 0x2000  # Khronos has handed out less; two bytes of text make more

_OP_STRING, _OP_EXTENSION, _OP_IMPORT, _OP_EXT_INST = 7, 10, 11, 12
_OP_ENTRY_POINT, _OP_CAPABILITY, _OP_EXT_INST_FORWARD = 15, 17, 4433
_OP_CONDITIONAL_EXTENSION, _OP_CONDITIONAL_CAPABILITY = 6248, 6250
_OP_GRAPH_ENTRY_POINT, _OP_GRAPH, _OP_GRAPH_END = 4182, 4183, 4186
_PREAMBLE = {
    _OP_CAPABILITY,
    _OP_EXTENSION,
    _OP_IMPORT,
    _OP_CONDITIONAL_EXTENSION,
    _OP_CONDITIONAL_CAPABILITY,
}
# Whole first words, for the instructions whose length is fixed.
_MEMORY_MODEL, _LINE, _NO_LINE = 3 << 16 | 14, 4 << 16 | 8, 1 << 16 | 317
_OPENERS = (5 << 16 | 54, 3 << 16 | _OP_GRAPH)
_CLOSERS = (1 << 16 | 56, 1 << 16 | _OP_GRAPH_END)


def carve(stream: Stream, name: str) -> Iterator[Found | Failure]:
    """Each module in the stream, at any alignment, named `name@0xOFFSET`."""
    while stream.skip_to(_search, len(LITTLE_MAGIC)):
        place = f"{name}@0x{stream.position:08x}"
        size, is_whole = _measure(stream)
        if size > MAX_MODULE_BYTES:
            yield failure(place, TOO_LARGE)
        elif is_whole:
            yield Found(place, stream.peek(size))
        elif size:
            yield failure(place, "a module starts here, but is cut off or damaged")
        stream.skip(size or 1)


def is_one_module(data: bytes) -> bool:
    """Whether carving data that starts with the magic number would add nothing to loading it."""
    size, is_whole = _measure(Stream(iter([data])))
    return not (is_whole and data[size:].strip(b"\0")) and not _MAGIC.search(data, size or 1)


def _search(data: bytearray) -> int:
    # The window keeps a file that is full of one magic number from being scanned for the other.
    for start in range(0, len(data), 1 << 14):
        end = start + (1 << 14) + 3
        places = [data.find(magic, start, end) for magic in (LITTLE_MAGIC, BIG_MAGIC)]
        if max(places) >= 0:
            return min(place for place in places if place >= 0)
    return -1


def _instructions(stream: Stream) -> Iterator[tuple[int, int, tuple[int, ...]]]:
    """The end, the first word and up to three more words of each plausible instruction."""
    order = ">" if stream.peek(4) == BIG_MAGIC else "<"
    data = stream.peek(1 << 10)
    at = _HEADER_BYTES
    while at <= MAX_MODULE_BYTES:
        if at + 4 > len(data) and at + 4 > len(data := stream.peek(2 * at)):
            return
        (first,) = struct.unpack_from(order + "I", data, at)
        count = first >> 16
        if not count or first == _MAGIC_WORD or first & 0xFFFF >= _MAX_OPCODE:
            return
        end = at + 4 * count
        if end > len(data) and end > len(data := stream.peek(end + min(end, 1 << 26))):
            return
        yield end, first, struct.unpack_from(f"{order}{min(count - 1, 3)}I", data, at + 4)
        at = end


def _measure(stream: Stream) -> tuple[int, bool]:
    """The size of the module that starts here, 0 if none does, and whether it is whole.

    The size of a broken one reaches only as far as it is surely that module's.
    """
    instructions = _instructions(stream)
    known: dict[int, int] = {}  # the opcodes of the ids that may be named between functions
    for number, (size, first, operands) in enumerate(instructions):  # noqa: B007
        if first == _MEMORY_MODEL:
            break
        if first & 0xFFFF not in _PREAMBLE or not operands or number > _MAX_PREAMBLE:
            return 0, False
        if first & 0xFFFF == _OP_IMPORT:
            known[operands[0]] = _OP_IMPORT
    else:
        return 0, False
    preamble_size = size
    is_inside = needs_function = has_function = False
    for end, first, operands in instructions:
        opcode = first & 0xFFFF
        if first in _OPENERS:
            if is_inside:
                break
            is_inside = True
        elif is_inside:
            if first in _CLOSERS:
                is_inside, has_function = False, True
        elif has_function:
            if not _may_follow_function(first, operands, known):
                break
        elif not opcode or not (operands or first == _NO_LINE):
            break
        elif opcode == _OP_STRING:
            known[operands[0]] = _OP_STRING
        elif opcode == _OP_ENTRY_POINT:
            needs_function = True
        size = end
    is_whole = not is_inside and (has_function or not needs_function)
    return (size, is_whole) if is_whole or size > MAX_MODULE_BYTES else (preamble_size, False)


def _may_follow_function(first: int, operands: tuple[int, ...], known: dict[int, int]) -> bool:
    if first == _LINE:
        return known.get(operands[0]) == _OP_STRING
    if first & 0xFFFF in (_OP_EXT_INST, _OP_EXT_INST_FORWARD):
        return first >> 16 >= 5 and known.get(operands[2]) == _OP_IMPORT
    return first == _NO_LINE or (first & 0xFFFF == _OP_GRAPH_ENTRY_POINT and len(operands) > 1)
