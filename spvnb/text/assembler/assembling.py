"""Assembly text to a binary: all that spirv-as reads, to the same words.

It also takes what the disassembler prints for things that the grammar lacks. It does not judge
whether the module makes sense. Every error has a line and a column.
"""

import numpy as np

from spvnb.binary.decoder import MAGIC
from spvnb.binary.decoding import decode
from spvnb.binary.diagnosis import identify, is_assembly
from spvnb.support.errors import SpirvError
from spvnb.support.files import text_of
from spvnb.text.assembler import lexing
from spvnb.text.assembler.encoder import Encoder
from spvnb.text.assembler.id_numbering import Numbering
from spvnb.text.assembler.origins import Origins
from spvnb.text.environments import version_word

_GENERATOR = 7 << 16  # that of spirv-as, so that the two give the same file
_DEFAULT_ENVIRONMENT = "spv1.6"


def assemble_file(
    name: str,
    data: bytes,
    headers: str | None,
    *,
    target_env: str | None = None,
    keep_ids: bool = True,
    must_decode: bool = True,
) -> bytes:
    """The binary for UTF-8 assembly. Other bytes inside a string are kept as they are.

    The version is that of `target_env`, or else that of a `; Version:` comment at the top.
    With `must_decode`, what spvnb could not load, such as a function left open, is an error.
    """
    return _assemble(name, data, headers, target_env, keep_ids, must_decode)[0]


def origins_of(name: str, text: str, headers: str | None) -> Origins:
    """For a text that assembles: where each word and id of its module comes from."""
    data = assembly_bytes(name, text)
    return _assemble(name, data, headers, None, keep_ids=True, must_decode=False)[1]


def _assemble(
    name: str,
    data: bytes,
    headers: str | None,
    target_env: str | None,
    keep_ids: bool,
    must_decode: bool,
) -> tuple[bytes, Origins]:
    text = lexing.clean(text_of(data))
    version = _version(text, target_env)
    tokens = lexing.split(text)
    if tokens[0] == lexing.END and not text.strip():
        raise SpirvError("there is no assembly: the text is empty", source=name, line=1, column=1)

    # In a whole listing, a word of OpUnknown may be an id that nothing else mentions.
    stated = lexing.header_field(text, "Bound", "([0-9]{1,10})") if "OpUnknown" in tokens else None
    numbering = Numbering(tokens if keep_ids else [], avoid_raw_words=bool(stated))
    encoder = Encoder(tokens, numbering, headers)
    try:
        words = encoder.encode()
    except SpirvError as error:
        line, column = lexing.place(text, encoder.at)
        is_hopeless = encoder.at == 0 and not lexing.is_opcode(tokens[0])
        cause = (_foreign(data) if is_hopeless else None) or error.cause
        raise SpirvError(cause, source=name, line=line, column=column) from None
    bound = min(max(numbering.bound, int(stated[1]) if stated else 0), 0xFFFFFFFF)
    binary = np.array([MAGIC, version, _GENERATOR, bound, 0, *words], np.uint32).tobytes()
    origins = Origins(name, text, tokens, numbering, encoder)
    if must_decode and (fault := decode([name], [binary], headers)[1].get(0)):
        raise origins.as_written(SpirvError(fault.cause, offset=fault.offset or 0))
    return binary, origins


def _version(text: str, target_env: str | None) -> int:
    stated = lexing.header_field(text, "Version", r"(1)\.([0-9]{1,2})")
    if target_env is None and stated:
        return int(stated[1]) << 16 | int(stated[2]) << 8
    return version_word(_DEFAULT_ENVIRONMENT if target_env is None else target_env)


def _foreign(data: bytes) -> str | None:
    """What the text is, if it can be told that it is not assembly."""
    if is_assembly(data):
        return None
    if data[:4] in (MAGIC.to_bytes(4, "little"), MAGIC.to_bytes(4, "big")):
        return "not assembly: this is a SPIR-V binary already; open it with spvnb.read"
    kind = identify(data)
    return kind and f"not SPIR-V assembly: this is {kind}"


def assembly_bytes(name: str, text: str) -> bytes:
    """Text as a file would hold it. A surrogate escape stands for a byte that is not UTF-8."""
    try:
        return text.encode(errors="surrogateescape")
    except UnicodeEncodeError as error:
        line = error.object.count("\n", 0, error.start) + 1
        column = error.start - error.object.rfind("\n", 0, error.start)
        raise SpirvError(
            "half of a surrogate pair", source=name, line=line, column=column
        ) from None
