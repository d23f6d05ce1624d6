"""From a user's `source` argument to named bytes.

`plan` lists the files to read and `read` streams the modules in them, whatever they are packed in.
One bad file never stops a read. Nothing here knows the grammar or decodes an instruction.
"""

from spvnb.io.sources.model import Failure, Found, Notice, Origin, PipelineEntries
from spvnb.io.sources.names import unique_names
from spvnb.io.sources.planning import Source, binaries_in, plan
from spvnb.io.sources.reading import read

__all__ = [
    "Failure",
    "Found",
    "Notice",
    "Origin",
    "PipelineEntries",
    "Source",
    "binaries_in",
    "plan",
    "read",
    "unique_names",
]
