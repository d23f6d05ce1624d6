"""What a statistic's `by` names: columns of `modules`, or the instruction's `type` and `opclass`.

A user's own column may have one of those two names. `modules.NAME` always means that column.
"""

from collections.abc import Collection, Sequence

from spvnb.io.loading.summary import OWN_PREFIX
from spvnb.support.errors import warn


def means_result_type(by: Sequence[str], own: Collection[str]) -> bool:
    if "type" in by and "type" in own and f"{OWN_PREFIX}type" not in by:
        warn(
            "by='type' means the type of each instruction's result; for your own column of that "
            "name, write by='modules.type'"
        )
    return "type" in by


def means_opclass(by: Sequence[str], own: Collection[str]) -> bool:
    """Unlike `type`, an own column comes first, since programs may rely on grouping by it."""
    if "opclass" not in by:
        return False
    if "opclass" not in own or f"{OWN_PREFIX}opclass" in by:
        return True
    warn(
        "by='opclass' means your own column here, which hides the class of each opcode; write "
        "by='modules.opclass' to say so, or by=['modules.opclass', 'opclass'] for both"
    )
    return False
