"""What ids mean: definitions, uses, types, constants and decorations."""

from typing import TYPE_CHECKING

import pandas as pd

from spvnb.api.base import ModuleBase, Modules
from spvnb.binary.series import name_column
from spvnb.ir.constant_table import constants_frame
from spvnb.ir.decoration_table import decorations_frame
from spvnb.ir.id_lookup import find_definition, find_id
from spvnb.ir.type_table import types_frame
from spvnb.ir.uses import uses_frame

if TYPE_CHECKING:
    from spvnb.api.definition import Definition


class IdTables(Modules):
    @property
    def types(self) -> pd.DataFrame:
        """One row per type declaration, with its readable `type`, such as `vec4<f32>`.

        `same_as` is the id of the module's first type of the same structure, whatever its names
        and decorations, and null for that first one. `duplicate_of` asks for equal decorations too.
        """
        return self._table(types_frame)

    @property
    def constants(self) -> pd.DataFrame:
        """One row per constant or specialization constant, with its `type`, `value` and `text`."""
        return self._table(constants_frame)

    @property
    def decorations(self) -> pd.DataFrame:
        """One row per decoration of an id or a struct's member, also those applied by a group."""
        return self._table(decorations_frame)


class ModuleIds(ModuleBase):
    def definition(self, id: int | str) -> "Definition":
        """The instruction that defines an id, given as 12, "%12", "%v4float" or a name.

        Raises `SpirvError` if there is none, or if several ids have the name.
        """
        from spvnb.api.definition import describe

        return describe(self._batch, find_definition(self._batch, id))

    def uses(self, id: int | str) -> pd.DataFrame:
        """One row per operand that names an id, with the instruction's `text`.

        The id is given as for `definition`. Names and decorations of the id are uses too.
        """
        from spvnb.views.graphs.code import plain_lines

        frame = uses_frame(self._batch, find_id(self._batch, id))
        positions = frame["position"].unique().tolist()
        texts = dict(zip(positions, plain_lines(self._batch, positions), strict=True))
        return frame.assign(text=name_column(frame["position"], texts.get))
