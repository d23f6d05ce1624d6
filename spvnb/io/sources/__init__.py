"""From a user's `source` argument to named bytes.

`plan` lists the files to read and `read` streams the modules in them, whatever they are packed in.
One bad file never stops a read. Nothing here knows the grammar or decodes an instruction.
"""

from spvnb.binary.diagnosis import diagnose, mangling
from spvnb.io.sources.folders import STORE_MARKER
from spvnb.io.sources.model import Failure, Found, Notice, Origin
from spvnb.io.sources.names import unique_names
from spvnb.io.sources.planning import Source, plan, sizes
from spvnb.io.sources.reading import read

__all__ = [
    "STORE_MARKER",
    "Failure",
    "Found",
    "Notice",
    "Origin",
    "Source",
    "diagnose",
    "mangling",
    "plan",
    "read",
    "sizes",
    "unique_names",
]
