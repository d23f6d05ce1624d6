"""The methods of `Module` that answer questions about its blocks, memory and instructions."""

from __future__ import annotations

import pandas as pd

from spvnb.analysis.control import instruction_descriptors
from spvnb.analysis.control.dominance import dominators, post_dominators
from spvnb.analysis.control.function_lookup import find_block
from spvnb.analysis.control.instruction_descriptors import InstructionDescriptor
from spvnb.analysis.control.straight import leads_to
from spvnb.api.base import OneModule


def dominates(self: OneModule, first: int | str, second: int | str) -> bool:
    """Tell whether control must pass one block to reach another.

    A block dominates itself. No other block dominates one that cannot be reached.

    Parameters
    ----------
    first, second : int or str
        Two blocks, each by its label's id (`12` or `"%12"`) or by its name.

    Returns
    -------
    bool
        True if every path from the function's entry to `second` passes `first`.

    Examples
    --------
    >>> module = spvnb.examples()["teaching/if.frag.spv"]
    >>> entry, then, otherwise, merge = module.blocks.id
    >>> module.dominates(entry, merge), module.dominates(then, merge)
    (True, False)
    """
    return bool(dominators(self._batch).dominates(*_two_blocks(self, first, second)))


def post_dominates(self: OneModule, first: int | str, second: int | str) -> bool:
    """Tell whether control must pass one block after it has been in another.

    A block post-dominates itself. No other block post-dominates one that has no way out.

    Parameters
    ----------
    first, second : int or str
        Two blocks, each by its label's id (`12` or `"%12"`) or by its name.

    Returns
    -------
    bool
        True if every path from `second` out of the function passes `first`.

    Examples
    --------
    >>> module = spvnb.examples()["teaching/if.frag.spv"]
    >>> entry, then, otherwise, merge = module.blocks.id
    >>> module.post_dominates(merge, entry), module.post_dominates(then, entry)
    (True, False)
    """
    return bool(post_dominators(self._batch).dominates(*_two_blocks(self, first, second)))


def is_outside_flow_control(
    self: OneModule, start: int | str, end: int | str, *, conditional: bool = False
) -> bool:
    """Tell whether one block follows another without lying in a loop or selection between.

    Parameters
    ----------
    start, end : int or str
        Two blocks, each by its label's id (`12` or `"%12"`) or by its name.
    conditional : bool, default False
        Also pass, either way, a conditional branch that declares no merge, as SPIRV-Cross does.
        A `for` loop's test then leads to its continue target.

    Returns
    -------
    bool
        True if `end` is reached from `start` by plain branches and steps over whole constructs.

    Examples
    --------
    >>> module = spvnb.examples()["teaching/if.frag.spv"]
    >>> entry, then, otherwise, merge = module.blocks.id
    >>> module.is_outside_flow_control(entry, merge)
    True
    >>> module.is_outside_flow_control(entry, then)
    False
    """
    return leads_to(
        self._batch, "over_constructs", *_two_blocks(self, start, end), conditional=conditional
    )


def is_branchless(self: OneModule, start: int | str, end: int | str) -> bool:
    """Tell whether one block leads straight to another, with no choice on the way.

    Parameters
    ----------
    start, end : int or str
        Two blocks, each by its label's id (`12` or `"%12"`) or by its name.

    Returns
    -------
    bool
        True if `start` leads to `end` by blocks that end in `OpBranch` and declare no merge.

    Examples
    --------
    >>> module = spvnb.examples()["teaching/if.frag.spv"]
    >>> entry, then, otherwise, merge = module.blocks.id
    >>> module.is_branchless(then, merge), module.is_branchless(entry, merge)
    (True, False)
    """
    return leads_to(self._batch, "branchless", *_two_blocks(self, start, end))


def does_nothing(self: OneModule, start: int | str, end: int | str) -> bool:
    """Tell whether one block leads straight to another, and computes nothing on the way.

    Parameters
    ----------
    start, end : int or str
        Two blocks, each by its label's id (`12` or `"%12"`) or by its name.

    Returns
    -------
    bool
        True if the path is branchless, with only debug instructions in the blocks before `end`.

    Examples
    --------
    >>> module = spvnb.examples()["teaching/while.frag.spv"]
    >>> loop = module.loops.iloc[0]
    >>> module.does_nothing(loop.continue_target, loop.header)  # a for loop has i++ there
    True
    """
    return leads_to(self._batch, "idle", *_two_blocks(self, start, end))


def later_writes(self: OneModule, position: int | str) -> pd.DataFrame:
    """List what may change the memory that a load read, until its function returns.

    Parameters
    ----------
    position : int or str
        The position of the load, or of any other instruction that `accesses` has as a read. Text
        names its result, as `"%12"` does.

    Returns
    -------
    pandas.DataFrame
        One row per instruction, whose `reason` is `write`, `atomic`, `call` or `barrier`. In a
        loop these may stand before the load.

    Examples
    --------
    >>> module = spvnb.examples()["teaching/for.frag.spv"]
    >>> module.explain(57).text
    '%28 = OpLoad %float %sum'
    >>> module.later_writes(57)[["position", "opcode", "reason"]]
       position   opcode reason
    0        59  OpStore  write
    """
    from spvnb.analysis.memory.later_writes import later_writes

    return later_writes(self._batch, position)


def locate(self: OneModule, position: int | str) -> InstructionDescriptor:
    """Give an instruction a name that stays valid while other code is edited.

    Positions shift with an edit. `find` turns the name back into a position.

    Parameters
    ----------
    position : int or str
        The instruction's position, or its result as text, such as `"%12"`.

    Returns
    -------
    InstructionDescriptor
        The nearest result id at or before the instruction, its opcode, and how many
        instructions of that opcode to skip from there.

    Raises
    ------
    SpirvError
        For an instruction that is outside every block.

    Examples
    --------
    >>> module = spvnb.examples()["teaching/for.frag.spv"]
    >>> print(module.locate(59))
    %29/OpStore/0
    """
    return instruction_descriptors.locate(self._batch, position)


def find(self: OneModule, descriptor: InstructionDescriptor | str) -> int | None:
    """Find the instruction that a descriptor from `locate` names.

    The search starts at the descriptor's base and never leaves that block.

    Parameters
    ----------
    descriptor : InstructionDescriptor or str
        The descriptor, or its text, such as `"%29/OpStore/0"`.

    Returns
    -------
    int or None
        The instruction's position, or None if there is no such instruction.

    Examples
    --------
    >>> module = spvnb.examples()["teaching/for.frag.spv"]
    >>> stripped = module.remap(spvnb.Remap.STRIP)
    >>> stripped.find(module.locate(59))
    42
    """
    if isinstance(descriptor, str):
        descriptor = InstructionDescriptor.parse(descriptor)
    if not isinstance(descriptor, InstructionDescriptor):
        raise TypeError(f"find takes an InstructionDescriptor or its text, not {descriptor!r}")
    return instruction_descriptors.find(self._batch, descriptor)


def _two_blocks(module: OneModule, first: int | str, second: int | str) -> tuple[int, int]:
    return find_block(module._batch, first), find_block(module._batch, second)
