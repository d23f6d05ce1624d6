"""Reading a plan."""

from collections.abc import Iterable, Iterator

from spvnb.sources.diagnosis import diagnose
from spvnb.sources.model import MAGICS, Choice, Failure, Found, Item, Notice, Origin, failure
from spvnb.sources.names import is_assembly_name, is_spirv_name


def read(origins: Iterable[Origin]) -> Iterator[Item]:
    for name, data, choice, _, _ in origins:
        if isinstance(data, Failure | Notice):
            yield data
            continue
        if isinstance(data, str):
            with open(data, "rb") as file:
                data = file.read()
        if data.startswith(MAGICS) or is_assembly_name(name):
            yield Found(name, data, not data.startswith(MAGICS))
        elif choice is Choice.NAMED or is_spirv_name(name):
            yield failure(name, diagnose(data))
