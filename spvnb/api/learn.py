"""Explanations for people who are learning SPIR-V."""

from numbers import Integral
from typing import TYPE_CHECKING

from spvnb.api.base import ModuleBase
from spvnb.support.errors import NotFoundError, SpirvError

if TYPE_CHECKING:
    from spvnb.api.study_views import InstructionExplanation, ModuleLayout, SourceView


class ModuleLearn(ModuleBase):
    def explain(self, position: int | str) -> "InstructionExplanation":
        """One instruction, operand by operand: its name, kind and words, and what each id is.

        Give its position; or an id as text ("%12", "main") for the instruction that defines it; or
        an opcode ("OpPhi") for the first instruction that has it.
        """
        from spvnb.api.study_views import InstructionExplanation

        return InstructionExplanation(self._batch, self._position_of(position))

    def layout(self) -> "ModuleLayout":
        """The sections that the specification divides a module into, drawn to scale.

        `.table` has the figures, and `layout["annotations"]` lists one section. For the layout of
        a buffer's members, see `reflect`.
        """
        from spvnb.api.study_views import ModuleLayout

        return ModuleLayout(self._batch)

    def source_view(
        self, function: str | int | None = None, *, limit: int | None = 1000
    ) -> "SourceView":
        """Each line of the embedded source beside the instructions that it became.

        `function`, a name or id, keeps to one function. The view shows at most `limit`
        instructions. Raises `SpirvError` if the module does not say where its code came from.
        """
        from spvnb.analysis.control.cfg import functions
        from spvnb.analysis.control.function_lookup import find_function
        from spvnb.api.study_views import SourceView
        from spvnb.ir.source_map import SourceMap, source_map

        if limit is not None and limit < 1:
            raise SpirvError(f"limit must be at least 1, or None for no limit, not {limit}")
        batch, found = self._batch, source_map(self._batch)
        if not len(found.positions):
            cause = "no instruction has a source line; compile it with debug information (-g)"
            raise SpirvError(cause, source=self.name)
        if function is not None:
            kept = functions(batch).at(found.positions) == find_function(batch, function)
            found = SourceMap._make(column[kept] for column in found)
        return SourceView(batch, found, limit, is_whole=function is None)

    def _position_of(self, wanted: int | str) -> int:
        from spvnb.ir.id_lookup import find_definition

        batch, count = self._batch, len(self._batch.opcodes)
        if isinstance(wanted, str):
            if (spec := batch.grammar.core.by_name.get(wanted)) is None:
                return find_definition(batch, wanted)
            if not len(rows := batch.rows_of(spec.value)):
                raise NotFoundError(f"it has no {wanted}", source=self.name)
            return int(rows[0])
        if isinstance(wanted, bool) or not isinstance(wanted, Integral | int):
            raise TypeError(f"an instruction is given by its position or id, not by {wanted!r}")
        if not -count <= wanted < count:
            cause = f"there is no position {wanted}: it has {count:,} instructions"
            raise NotFoundError(cause, source=self.name)
        return int(wanted) % count
