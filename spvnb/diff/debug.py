"""What a diff leaves out when it ignores debug information.

Nothing that another instruction needs is left out: the format string of a `DebugPrintf` stays.
"""

from collections import defaultdict

import numpy as np
from numpy.typing import NDArray

from spvnb.binary.batch import Batch
from spvnb.grammar import Op
from spvnb.ir.index import module_index
from spvnb.ir.names import is_debug

_FOR_DEBUG = ("SPV_KHR_non_semantic_info", "SPV_KHR_relaxed_extended_instruction")
_SUPPORT = ("Type-Declaration", "Constant-Creation")


def without_debug(
    batch: Batch, users: NDArray[np.int64], used: NDArray[np.int64], size: int
) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """Which of `size` nodes to keep, and which of those only debug information has a use for.

    Nodes are the module's rows and then its undefined ids; `users[i]` names `used[i]`.
    """
    refs: dict[int, list[int]] = defaultdict(list)
    for user, target in zip(users.tolist(), used.tolist(), strict=True):
        refs[user].append(target)

    def reached(roots: NDArray[np.bool_]) -> NDArray[np.bool_]:
        marks = roots.copy()
        pending = used[roots[users] & ~roots[used]].tolist()
        while pending:
            if not marks[node := pending.pop()]:
                marks[node] = True
                pending += refs[node]
        return marks

    debug, support = np.zeros((2, size), np.bool_)
    debug[: len(batch.opcodes)] = is_debug(batch)
    present = set(batch.opcodes.tolist())
    support[batch.rows_of(*(op for op in present if batch.grammar.opclass(op) in _SUPPORT))] = True
    # Extended debug information brings types and constants, and glslang leaves some unused.
    serving = support & debug[batch.rows_of(Op.ExtInst, Op.ExtInstWithForwardRefsKHR)].any()
    index = module_index(batch)
    for extension in index.all_of(Op.Extension):
        serving[extension.position] = extension.string(1) in _FOR_DEBUG
    for imported in index.all_of(Op.ExtInstImport):
        serving[imported.position] = "DebugInfo" in imported.string(2)
    needed = reached(~debug & ~serving)
    return needed | serving, serving & ~needed
