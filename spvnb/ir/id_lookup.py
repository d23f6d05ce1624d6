"""Finding an id of one module by what a user calls it."""

from numbers import Integral

from spvnb.binary.batch import Batch
from spvnb.ir.friendly import friendly_names
from spvnb.ir.index import module_index
from spvnb.support.errors import NotFoundError, SpirvError, did_you_mean

_LISTED = 8
_MAX_SUGGESTIONS = 20_000


def find_id(batch: Batch, wanted: int | str) -> int:
    """A defined id, from its number, its spelling in the listing ("%12", "%i_0") or its name.

    A name is an `OpName`, with or without glslang's mangling, or else an entry point's.
    """
    if isinstance(wanted, bool) or not isinstance(wanted, str | Integral):
        raise TypeError(f"an id is given by its number or its name, not by {wanted!r}")
    index, source = module_index(batch), batch.names[0]
    if not isinstance(wanted, str):
        if wanted not in index.positions:
            raise NotFoundError(f"nothing defines the id {wanted}", source=source)
        return int(wanted)

    spellings, bare = friendly_names(batch), wanted.removeprefix("%")
    names = [(name, each) for each, name in index.names.items()]
    namings = [
        names,
        [(entry.name, entry.function) for entry in index.entry_points],
        [(name.partition("(")[0], each) for name, each in names],
    ]
    for naming in namings if bare == wanted else ():
        found = sorted({each for name, each in naming if name == bare and each in index.positions})
        if len(found) > 1:
            choices = [f"'%{spellings[each]}'" for each in found[:_LISTED]]
            listed = ", ".join(choices) + ", ..." * (len(found) > _LISTED)
            cause = f"{len(found)} ids are named {wanted!r}; choose one of {listed}"
            raise SpirvError(cause, source=source)
        if found:
            return found[0]
    for each, spelling in spellings.items():
        if spelling == bare and each in index.positions:
            return each
    if bare.isdecimal() and len(bare) <= 10:
        return find_id(batch, int(bare))
    known = [name for naming in namings for name, _ in naming] + list(spellings.values())
    hint = did_you_mean(bare, known[:_MAX_SUGGESTIONS])
    raise NotFoundError(f"no id is named {wanted!r}{hint}", source=source)


def find_definition(batch: Batch, wanted: int | str) -> int:
    """The position of the instruction that defines what `find_id` finds."""
    return module_index(batch).positions[find_id(batch, wanted)]
