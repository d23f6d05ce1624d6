"""Control flow and effects: the tables, and the questions about blocks and instructions."""

from typing import TYPE_CHECKING

import pandas as pd

from spvnb.api.base import ModuleBase, Modules

if TYPE_CHECKING:
    from spvnb.analysis.control.instruction_descriptors import InstructionDescriptor


class FlowTables(Modules):
    """Each table starts with `module` and `position`, and names functions and blocks by id."""

    @property
    def functions(self) -> pd.DataFrame:
        """One row per function: its size, complexity, loops and nesting, and whether it is pure.

        `reachable` says that an entry point reaches it, and `side_effects` why it is not `pure`.
        """
        from spvnb.analysis.control_tables import functions_frame

        return self._table(functions_frame)

    @property
    def blocks(self) -> pd.DataFrame:
        """One row per block: its terminator, merge block, dominators and enclosing constructs."""
        from spvnb.analysis.control_tables import blocks_frame

        return self._table(blocks_frame)

    @property
    def edges(self) -> pd.DataFrame:
        """One row per target of a branch, switch or merge instruction, from `source` to `target`.

        `kind` is branch, true, false, case or default, or merge or continue, which only declare.
        """
        from spvnb.analysis.control_tables import edges_frame

        return self._table(edges_frame)

    @property
    def loops(self) -> pd.DataFrame:
        """One row per loop, a kernel's natural loops included: its blocks, `depth` and `form`."""
        from spvnb.analysis.control_tables import loops_frame

        return self._table(loops_frame)

    @property
    def phis(self) -> pd.DataFrame:
        """One row per `OpPhi` and `predecessor`, with the `value` that comes from there."""
        from spvnb.analysis.control_tables import phis_frame

        return self._table(phis_frame)

    @property
    def calls(self) -> pd.DataFrame:
        """One row per `OpFunctionCall`, with its `caller` and `callee`."""
        from spvnb.analysis.control_tables import calls_frame

        return self._table(calls_frame)

    @property
    def accesses(self) -> pd.DataFrame:
        """One row per read, write or atomic: its `variable` and `path`, as `ubo.lights[i].pos`."""
        from spvnb.analysis.memory_tables import accesses_frame

        return self._table(accesses_frame)

    @property
    def parameters(self) -> pd.DataFrame:
        """One row per function parameter, with the `direction` it is used in: in, out or inout."""
        from spvnb.analysis.memory_tables import parameters_frame

        return self._table(parameters_frame)

    @property
    def globals_used(self) -> pd.DataFrame:
        """One row per function and global variable that it reads or writes, through calls too."""
        from spvnb.analysis.memory_tables import globals_frame

        return self._table(globals_frame)

    @property
    def instruction_descriptors(self) -> pd.DataFrame:
        """What `locate` gives for each row of `instructions`, in parts and as one `descriptor`."""
        from spvnb.analysis.control.instruction_descriptors import descriptors_frame

        return self._table(descriptors_frame)


class ModuleFlow(ModuleBase):
    """A block is given by its label's id (12 or "%12"), or by its name."""

    def dominates(self, first: int | str, second: int | str) -> bool:
        """Does every path from the function's entry to block `second` pass block `first`?

        A block dominates itself. No other block dominates one that cannot be reached.
        """
        from spvnb.analysis.control.dominance import dominators

        return bool(dominators(self._batch).dominates(*self._two_blocks(first, second)))

    def post_dominates(self, first: int | str, second: int | str) -> bool:
        """Does every path from block `second` out of the function pass block `first`?

        A block post-dominates itself. No other block post-dominates one that has no way out.
        """
        from spvnb.analysis.control.dominance import post_dominators

        return bool(post_dominators(self._batch).dominates(*self._two_blocks(first, second)))

    def is_outside_flow_control(self, start: int | str, end: int | str) -> bool:
        """Is block `end` reached from `start` by plain branches and steps over whole constructs?"""
        from spvnb.analysis.control.straight import leads_to, steps

        return leads_to(steps(self._batch).over_constructs, *self._two_blocks(start, end))

    def is_branchless(self, start: int | str, end: int | str) -> bool:
        """Does `start` lead to `end` by blocks that end in `OpBranch` and declare no merge?"""
        from spvnb.analysis.control.straight import leads_to, steps

        return leads_to(steps(self._batch).branchless, *self._two_blocks(start, end))

    def does_nothing(self, start: int | str, end: int | str) -> bool:
        """Is the path branchless, with only debug instructions in the blocks before `end`?"""
        from spvnb.analysis.control.straight import leads_to, steps

        return leads_to(steps(self._batch).idle, *self._two_blocks(start, end))

    def later_writes(self, position: int) -> pd.DataFrame:
        """What may change the memory that the load at `position` read, until its function returns.

        One row per instruction, whose `reason` is write, atomic, call or barrier. In a loop these
        may stand before the load. Any other instruction that `accesses` has as a read will do too.
        """
        from spvnb.analysis.memory.later_writes import later_writes

        return later_writes(self._batch, position)

    def locate(self, position: int) -> "InstructionDescriptor":
        """A name for the instruction at `position` that stays valid while other code is edited.

        Raises `SpirvError` for an instruction that is outside every block.
        """
        from spvnb.analysis.control.instruction_descriptors import locate

        return locate(self._batch, position)

    def find(self, descriptor: "InstructionDescriptor | str") -> int | None:
        """The position of the instruction that a descriptor, or its text, names, or None.

        The search starts at the descriptor's base and never leaves that block.
        """
        from spvnb.analysis.control.instruction_descriptors import InstructionDescriptor, find

        if isinstance(descriptor, str):
            descriptor = InstructionDescriptor.parse(descriptor)
        if not isinstance(descriptor, InstructionDescriptor):
            raise TypeError(f"find takes an InstructionDescriptor or its text, not {descriptor!r}")
        return find(self._batch, descriptor)

    def _two_blocks(self, first: int | str, second: int | str) -> tuple[int, int]:
        from spvnb.analysis.control.function_lookup import find_block

        return find_block(self._batch, first), find_block(self._batch, second)
