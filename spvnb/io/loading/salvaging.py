"""What can be read of one module in a source, whether or not it loads."""

import os
from itertools import islice
from pathlib import Path

from spvnb.binary.diagnosis import diagnose, with_mangling
from spvnb.grammar import current_headers
from spvnb.io import sources
from spvnb.support.errors import MAX_MODULE_BYTES, SpirvError
from spvnb.text.assembler.assembling import assemble_file
from spvnb.text.salvage import Salvage, salvage


def salvage_source(source: sources.Source) -> Salvage:
    items = sources.read(sources.plan(source, carve=False))
    modules = (item for item in items if isinstance(item, sources.Found | sources.Failure))
    held = list(islice(modules, 2))
    if len(held) != 1:
        place = str(source) if isinstance(source, str | Path) else None
        raise SpirvError(
            f"holds {'several modules' if held else 'no module'}, not one", source=place
        )
    item, headers = held[0], current_headers()
    if isinstance(item, sources.Failure):
        return _not_spirv(source, item, headers)
    data = item.data
    if item.is_assembly:
        data = assemble_file(item.name, data, headers, must_decode=False)
    found = salvage(item.name, data, headers)
    return found._replace(error=with_mangling(found.error, data)) if found.error else found


def _not_spirv(source: sources.Source, failure: sources.Failure, headers: str | None) -> Salvage:
    """A file whose very first word is at fault. Any other failure, such as no file, is raised."""
    data = bytes(source) if isinstance(source, bytes | bytearray | memoryview) else None
    if isinstance(source, str | os.PathLike):
        path = Path(source).expanduser()
        if os.access(path, os.R_OK) and path.is_file() and path.stat().st_size <= MAX_MODULE_BYTES:
            data = path.read_bytes()
    if data is None or diagnose(data) not in failure.error.cause:
        raise failure.error
    error = SpirvError(failure.error.cause, source=failure.name, offset=0)
    return salvage(failure.name, data, headers)._replace(error=error)
