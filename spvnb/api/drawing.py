"""A module's graphs."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from numbers import Integral
from typing import TYPE_CHECKING, Any

from spvnb.api.base import ModuleBase
from spvnb.support.errors import SpirvError

if TYPE_CHECKING:
    import pandas as pd

    from spvnb.api.graph import Graph
    from spvnb.views.graphs.engine import GraphModel

    Blocks = int | str | Iterable[int | str] | pd.DataFrame


class ModuleDrawing(ModuleBase):
    def cfg(
        self,
        function: int | str | None = None,
        *,
        instructions: bool | None = None,
        highlight: Blocks = (),
        highlight_positions: int | Iterable[int] | pd.DataFrame = (),
        shade: pd.Series[Any] | Mapping[int, float] | None = None,
        unfold: Blocks = (),
        within: int | str | None = None,
        max_blocks: int | None = 40,
        max_lines: int | None = 30,
        debug: bool = False,
    ) -> Graph:
        """The control-flow graph of a function, given by name or id; by default the entry point.

        Blocks are given by id or name, one or many, or as a mask over `blocks` or rows of a table.
        If those named all lie in another function than the entry point, that one is the default.

        instructions: list each block's code (True), or only name it (False). By default code is
            listed unless the graph is folded, and then only in highlighted and unfolded blocks.
        highlight: blocks to mark.
        highlight_positions: instructions to mark, with their blocks: positions, a mask over
            `instructions`, or rows of a table.
        shade: numbers indexed by block id, which colour the blocks.
        unfold: blocks to show however large the function is. A stack opens by its first block.
        within: draw only the innermost loop or selection that holds this block.
        max_blocks: a larger function is folded to about this many boxes. None never folds.
        max_lines: a longer block is cut to about this many lines. None never cuts.
        debug: also list `OpLine` and other debug information.
        """
        from spvnb.api.abridged import AbridgedGraph
        from spvnb.api.emphasis import emphasis_in, named_blocks
        from spvnb.views.graphs.control_flow import Options, control_flow, header_around

        _check_limits(max_blocks=max_blocks, max_lines=max_lines)
        batch = self._batch
        opened, inside = named_blocks(batch, unfold), named_blocks(batch, within)
        number, emphasis = emphasis_in(
            batch, function, highlight, highlight_positions, shade, opened | inside
        )
        options = Options(
            instructions=instructions,
            debug=debug,
            emphasis=emphasis,
            unfold=opened,
            within=header_around(batch, number, min(inside)) if inside else None,
            max_blocks=max_blocks,
            max_lines=max_lines,
        )
        whole = replace(options, instructions=False, max_blocks=None)
        return AbridgedGraph(
            control_flow(batch, number, options), lambda: control_flow(batch, number, whole)
        )

    def dominator_tree(
        self,
        function: int | str | None = None,
        *,
        post: bool = False,
        highlight: Blocks = (),
        shade: pd.Series[Any] | Mapping[int, float] | None = None,
        max_blocks: int | None = 60,
    ) -> Graph:
        """The tree in which each block hangs below the last one that every path to it must pass.

        With `post`, below the first one that every path from it to an exit must pass. The picture
        has the `max_blocks` nearest to the root. The other arguments are those of `cfg`.
        """
        from spvnb.api.emphasis import emphasis_in
        from spvnb.views.graphs.dominators import dominator_tree

        _check_limits(max_blocks=max_blocks)
        batch = self._batch
        number, emphasis = emphasis_in(batch, function, highlight, (), shade)
        return _graph(lambda most: dominator_tree(batch, number, post, emphasis, most), max_blocks)

    def call_graph(
        self, function: int | str | None = None, *, max_functions: int | None = 60
    ) -> Graph:
        """Which function calls which: all of them, or those that `function` reaches."""
        from spvnb.analysis.control.function_lookup import find_function
        from spvnb.views.graphs.call_graph import call_graph

        _check_limits(max_functions=max_functions)
        root = None if function is None else find_function(self._batch, function)
        return _graph(lambda limit: call_graph(self._batch, root, limit), max_functions)

    def type_graph(self, id: int | str | None = None, *, max_types: int | None = 40) -> Graph:
        """What a type is made of. Give a type or anything that has one, as for `definition`.

        With no id, all types of the module.
        """
        from spvnb.ir.id_lookup import find_definition
        from spvnb.views.graphs.type_graph import type_graph

        _check_limits(max_types=max_types)
        position = None if id is None else find_definition(self._batch, id)
        return _graph(lambda limit: type_graph(self._batch, position, limit), max_types)

    def dataflow(
        self,
        id: int | str,
        *,
        forward: bool = False,
        depth: int | None = None,
        max_instructions: int | None = 40,
    ) -> Graph:
        """What a value is made from or, with `forward`, what it feeds.

        The id is given as for `definition`. For a variable, the values are those stored in it, or
        loaded from it. Values are followed through stores and loads within a function, for at most
        `depth` steps. The picture has the `max_instructions` nearest ones.
        """
        from spvnb.ir.id_lookup import find_definition
        from spvnb.views.graphs.value_graph import value_graph

        _check_limits(depth=depth, max_instructions=max_instructions)
        batch, position = self._batch, find_definition(self._batch, id)
        return _graph(
            lambda limit: value_graph(batch, position, forward, depth, limit), max_instructions
        )


def _graph(build: Callable[[int | None], GraphModel], limit: int | None) -> Graph:
    from spvnb.api.abridged import AbridgedGraph

    return AbridgedGraph(build(limit), lambda: build(None))


def _check_limits(**limits: object) -> None:
    for name, limit in limits.items():
        if limit is not None and not (isinstance(limit, Integral) and int(limit) > 0):
            raise SpirvError(f"{name} must be None or a whole number above 0, not {limit!r}")
