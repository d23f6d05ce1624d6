"""What each instruction does to a wave. Each file has builders, by patterns of names."""

import re
from functools import cache

from spvnb.execution.code import Compute
from spvnb.execution.instructions import accesses, across_lanes, computing, pointers, texels
from spvnb.execution.instructions.sites import Builder, Site
from spvnb.execution.limits import unsupported

_BUILDERS = {
    **pointers.BUILDERS,
    **accesses.BUILDERS,
    **texels.BUILDERS,
    **across_lanes.BUILDERS,
    **computing.BUILDERS,
}


@cache
def _builder(name: str) -> Builder:
    """The first pattern that matches decides, and the last matches every name."""
    return next(builder for pattern, builder in _BUILDERS.items() if re.fullmatch(pattern, name))


def build(site: Site) -> Compute:
    if compute := _builder(site.name)(site):
        return compute
    raise unsupported(site.name)
