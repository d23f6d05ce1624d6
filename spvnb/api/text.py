"""Modules as text: listings, words, embedded sources and validation."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from spvnb.api.base import CorpusBase, ModuleBase, Modules
from spvnb.ir.names import is_debug
from spvnb.ir.source import source_lines_table, sources_table

if TYPE_CHECKING:
    from spvnb.api.listing import Listing
    from spvnb.api.words import WordView


class TextTables(Modules):
    @property
    def sources(self) -> pd.DataFrame:
        """One row per source file that debug information names: `module`, `file` and `text`.

        `text` is null unless the compiler embedded it, as `glslang -g` or `dxc -Zi` do.
        """
        return self._table(sources_table)

    @property
    def source_lines(self) -> pd.DataFrame:
        """One row per instruction whose place in the source is known, by `OpLine` or `DebugLine`.

        The columns are `module`, `position`, `file`, `line`, `column` and that line's `text`.
        """
        return self._table(source_lines_table)

    def validate(
        self, target_env: str | None = None, *, flags: str | Sequence[str] = ()
    ) -> pd.DataFrame:
        """Run spirv-val. One row per module: `module`, `valid`, `position` and `message`.

        `target_env` adds an environment's rules ("vulkan1.3", "opencl2.0", ...), and `flags` are
        passed on ("--scalar-block-layout"). `position` is the instruction at fault, where
        spirv-val names one. Raises `SpirvError` if spirv-val is not on PATH.
        """
        from spvnb.text.validation import validation_table

        arguments = flags.split() if isinstance(flags, str) else list(flags)
        return validation_table(self._batches, target_env, arguments)


class ModuleText(TextTables, ModuleBase):
    def disassemble(
        self,
        raw_ids: bool = False,
        header: bool = True,
        *,
        indent: bool = True,
        offsets: bool = False,
        nested: bool = False,
        debug: bool = True,
        inline_constants: bool = False,
        source: bool = False,
        limit: int | None = 1000,
    ) -> "Listing":
        """The listing: a linked view in a notebook, and as `str()` what spirv-dis prints.

        `raw_ids`, `header`, `indent`, `offsets` and `nested` (indent by control flow) match the
        flags of spirv-dis. `debug=False` hides debug instructions but keeps their names.
        `inline_constants` writes values in place of ids, which no assembler reads. `source`
        interleaves the lines of the source. The view shows at most `limit` instructions.

        Take a part with `listing["main"]` or `listing[100:140]`, and see `Listing.highlight`.
        """
        from spvnb.api.listing import Listing
        from spvnb.text.disassembler.lines import Options
        from spvnb.text.disassembler.selection import Selection

        batch = self._batch
        positions = np.arange(len(batch.opcodes)) if debug else np.flatnonzero(~is_debug(batch))
        options = Options(raw_ids, header, indent, offsets, nested, inline_constants, source)
        return Listing(batch, Selection.of(positions), options, limit)

    def word_view(self, *, raw_ids: bool = False, limit: int | None = 100) -> "WordView":
        """The words in hex, coloured by field, beside what they mean; at most `limit` instructions.

        It is sliced and highlighted like a listing. For a damaged file, use `spvnb.word_view`.
        """
        from spvnb.api.words import WordView
        from spvnb.text.salvage import Salvage

        return WordView(Salvage.of(self._batch), raw_ids, limit)


class CorpusText(TextTables, CorpusBase):
    pass
