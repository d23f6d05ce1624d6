"""From a user's `source` argument to named bytes.

`plan` lists the files to read and `read` streams the modules in them, whatever they are packed in.
One bad file never stops a read. Nothing here knows the grammar or decodes an instruction.
"""

from spvnb.sources.diagnosis import diagnose, mangling
from spvnb.sources.folders import STORE_MARKER
from spvnb.sources.model import Failure, Found, Notice, Origin
from spvnb.sources.names import unique_names
from spvnb.sources.planning import Source, plan, sizes
from spvnb.sources.reading import read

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
