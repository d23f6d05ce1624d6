"""`assemble`: assembly text to a module."""

from typing import TYPE_CHECKING

from spvnb.api.module import Module
from spvnb.binary.decoding import decode_one
from spvnb.grammar import current_headers
from spvnb.io.loading.contents import Contents
from spvnb.support.errors import SpirvError
from spvnb.text.assembler.assembling import assemble_file

if TYPE_CHECKING:
    from spvnb.api.results.listing import Listing


def assemble(
    text: "str | bytes | Listing", *, name: str = "<assembly>", target_env: str | None = None
) -> Module:
    """The module for assembly text, as `spirv-as --preserve-numeric-ids` makes it.

    `%12` keeps its number, and names such as `%main` fill the gaps. The version is that of
    `target_env` ("vulkan1.2", "spv1.4", ...), or else of a `; Version:` comment at the top, or else
    1.6. A `SpirvError` gives the `line` and `column` of a mistake. For a file, use `spvnb.read`.
    """
    if not isinstance(text, str | bytes) and not hasattr(text, "positions"):
        raise TypeError(f"assemble takes text, not a {type(text).__name__}; see spvnb.read")
    try:
        data = text.encode(errors="surrogateescape") if isinstance(text, str) else bytes(text)
    except UnicodeEncodeError as error:
        line = error.object.count("\n", 0, error.start) + 1
        column = error.start - error.object.rfind("\n", 0, error.start)
        raise SpirvError(
            "half of a surrogate pair", source=name, line=line, column=column
        ) from None
    headers = current_headers()
    binary = assemble_file(name, data, headers, target_env=target_env)
    return Module(Contents.of(decode_one(name, binary, headers)))
