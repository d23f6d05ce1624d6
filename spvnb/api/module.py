"""`Module`: one SPIR-V module."""

import numpy as np
from numpy.typing import NDArray

from spvnb.api.cards import ModuleCard
from spvnb.api.counting import Counted
from spvnb.api.drawing import ModuleDrawing
from spvnb.api.edits import ModuleEdits
from spvnb.api.explore import ModuleExplore
from spvnb.api.flow import FlowTables, ModuleFlow
from spvnb.api.ids import IdTables, ModuleIds
from spvnb.api.learn import ModuleLearn
from spvnb.api.query import Searchable
from spvnb.api.reflect import ModuleReflect
from spvnb.api.remap import ModuleRemap
from spvnb.api.tables import Tables
from spvnb.api.text import ModuleText
from spvnb.binary.oddities import module_warnings
from spvnb.ir.tables import version_name
from spvnb.support.files import StrPath, write_atomically


class Module(
    ModuleCard,
    ModuleDrawing,
    ModuleEdits,
    ModuleExplore,
    ModuleFlow,
    ModuleIds,
    ModuleLearn,
    ModuleReflect,
    ModuleRemap,
    ModuleText,
    Counted,
    FlowTables,
    IdTables,
    Searchable,
    Tables,
):
    """One immutable SPIR-V module, from `spvnb.read`, `spvnb.assemble` or `corpus[name]`.

    It has the same tables and statistics as a corpus. Modules with the same words are equal.
    """

    @property
    def words(self) -> NDArray[np.uint32]:
        """The module in native byte order, without trailing padding. Read-only."""
        return np.frombuffer(memoryview(self._batch.words.data).toreadonly(), np.uint32)

    @property
    def version(self) -> str:
        """The SPIR-V version, such as "1.3"."""
        return version_name(int(self._batch.words[1]))

    @property
    def generator(self) -> str:
        """The tool that made the module, by Khronos' registry."""
        return self._batch.grammar.generator_name(int(self._batch.words[2]))

    @property
    def bound(self) -> int:
        """The header's claim that every id is below this."""
        return int(self._batch.words[3])

    @property
    def warnings(self) -> list[str]:
        """What is odd about the module, though it could be read."""
        return module_warnings(self._batch)[0]

    def to_bytes(self) -> bytes:
        """The binary. For an unedited one that is the input, with its byte order and padding."""
        return self._batch.to_bytes(0)

    def save(self, path: StrPath) -> None:
        """Write the binary, atomically."""
        write_atomically(path, self.to_bytes())

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Module) and np.array_equal(self.words, other.words)

    def __hash__(self) -> int:
        return hash(self.words.tobytes())
