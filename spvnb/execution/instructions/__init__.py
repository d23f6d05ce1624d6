"""What each instruction does to a wave. Each file has builders, by patterns of names."""

import re
from functools import cache

from spvnb.execution.code import Compute
from spvnb.execution.instructions import accesses, across_lanes, computing, pointers, texels
from spvnb.execution.instructions.sites import Builder, Site
from spvnb.execution.limits import unsupported
from spvnb.ir.semantics.table import NAMES

_BUILDERS = {
    **pointers.BUILDERS,
    **accesses.BUILDERS,
    **texels.BUILDERS,
    **across_lanes.BUILDERS,
    **computing.BUILDERS,
}


@cache
def _builder(name: str) -> Builder | None:
    """The first pattern that matches decides. All else must be in the table of operations."""
    matching = (builder for pattern, builder in _BUILDERS.items() if re.fullmatch(pattern, name))
    return next(matching, computing.from_table if name in NAMES else None)


def has_builder(name: str) -> bool:
    return _builder(name) is not None


def build(site: Site) -> Compute:
    if (builder := _builder(site.name)) and (compute := builder(site)):
        return compute
    raise unsupported(site.name)
