"""An entry of a Fossilize archive: its header, and its payload once it is checked and inflated."""

import json
import struct
import zlib
from collections.abc import Callable
from typing import Any

from spvnb.io.sources.model import TOO_LARGE
from spvnb.io.sources.streams import DamagedError
from spvnb.support.errors import MAX_MODULE_BYTES

MAGIC = b"\x81FOSSILIZEDB"
FILE_HEADER = MAGIC + b"\0\0\0\6"
VERSIONS = (5, 6)
HEADER = struct.Struct("<24s16sIIII")
"""The tag and the hash as hex digits, then the stored size, format, CRC and unpacked size."""
APPLICATION, MODULE, GRAPHICS, COMPUTE, LINK, RAY_TRACING = (
    b"%024x" % tag for tag in (0, 4, 6, 7, 8, 9)
)
PIPELINE_LISTS = {
    GRAPHICS: "graphicsPipelines",
    COMPUTE: "computePipelines",
    RAY_TRACING: "raytracingPipelines",
}
"""By tag: the field of the payload that holds the pipeline, under its hash."""
MAX_PAYLOAD_BYTES = MAX_MODULE_BYTES * 3 // 2  # base64 is a third longer than what it holds
JSON_ERRORS = (ValueError, KeyError, TypeError, AttributeError, RecursionError)

_STORED, _DEFLATED = 1, 2
_MAX_DEFLATE_RATIO = 1032
_HARMLESS_BYTES = 8 << 20


def entry(tag: bytes, key: bytes, payload: bytes) -> bytes:
    """An entry that holds its payload as it is, with no CRC."""
    return HEADER.pack(tag, key, len(payload), _STORED, 0, len(payload)) + payload


def unpacked(
    data: bytes, form: int, crc: int, size: int, spend: Callable[[int], object] = int
) -> bytes:
    """The payload of these stored bytes. `spend` is told how much was inflated."""
    if crc and zlib.crc32(data) != crc:
        raise DamagedError("the entry is damaged: its CRC is wrong")
    if form == _STORED:
        return data
    if form != _DEFLATED:
        raise DamagedError(f"the entry is stored in format {form}; only 1 and 2 are known")
    if size > MAX_PAYLOAD_BYTES:
        raise DamagedError(TOO_LARGE)
    most = _MAX_DEFLATE_RATIO * len(data)
    try:
        if most <= _HARMLESS_BYTES:  # in one call zlib keeps no window, which is quicker
            payload = zlib.decompress(data, bufsize=min(size, most) + 1)
        else:
            payload = _inflate_up_to(data, size)
    except zlib.error as error:
        spend(min(size, most))
        raise DamagedError(f"the entry is damaged: {str(error).rpartition(': ')[2]}") from error
    spend(len(payload))
    if len(payload) != size:
        raise DamagedError(f"the entry does not unpack to the {size:,} bytes that it states")
    return payload


def _inflate_up_to(data: bytes, size: int) -> bytes:
    """What `data` unpacks to, or too much of it to be `size` bytes; never enough to do harm."""
    inflater = zlib.decompressobj()
    payload = inflater.decompress(data, size + 1)
    if len(payload) <= size and not inflater.eof:
        raise zlib.error("incomplete or truncated stream")
    return payload


def parse(payload: bytes) -> Any:
    """The JSON of a payload, which ends at a NUL if binary data follows."""
    return json.loads(payload.partition(b"\0")[0].decode(errors="surrogateescape"))


def json_fault(error: Exception) -> str:
    """What to say of one of `JSON_ERRORS`."""
    detail = f"{error} is missing" if isinstance(error, KeyError) else error
    return f"the entry's JSON is damaged: {detail}"
