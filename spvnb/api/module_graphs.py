"""The methods of `Module` that draw graphs.

Views are imported by the methods that use them, so that a program starts sooner.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import pandas as pd

from spvnb.analysis.control.function_lookup import find_function
from spvnb.api.base import OneModule
from spvnb.ir.id_lookup import find_definition
from spvnb.ir.positions import Positions
from spvnb.support.arguments import check_limits
from spvnb.support.errors import SpirvError

if TYPE_CHECKING:
    from spvnb.api.results.graph import Blocks, Graph


def cfg(
    self: OneModule,
    function: int | str | None = None,
    *,
    instructions: bool | None = None,
    color: str | None = None,
    highlight: Blocks = (),
    highlight_positions: Positions = (),
    shade: pd.Series[Any] | Mapping[int, float] | None = None,
    unfold: Blocks = (),
    within: int | str | None = None,
    max_blocks: int | None = 40,
    max_lines: int | None = 30,
    debug: bool = False,
) -> Graph:
    """Draw a function's control-flow graph: its blocks, and the branches between them.

    Parameters
    ----------
    function : int or str, optional
        The function's id or name. By default it is the entry point, unless all that the other
        arguments name lies in another function.
    instructions : bool, optional
        List each block's code (True), or only name the block (False). By default code is listed
        unless the graph is folded, and then only in highlighted and unfolded blocks.
    color : str, optional
        `"uniformity"`, or a figure of `block_costs` such as `"max_live"`. `"cost"` is short for
        `"weighted_operations"`. Loop headers then show their trip counts. Not with `shade`.
    highlight : int, str, iterable or pandas.DataFrame, optional
        Blocks to mark: ids or names, one or many; a mask over `blocks`; or rows of a table.
    highlight_positions : int, iterable or pandas.DataFrame, optional
        Instructions to mark, with their blocks: positions, a mask over `instructions`, or rows
        of a table.
    shade : pandas.Series or dict, optional
        Numbers indexed by block id, which colour the blocks.
    unfold : int, str, iterable or pandas.DataFrame, optional
        Blocks to show however large the function is, given as for `highlight`. A stack of
        folded blocks opens by its first block.
    within : int or str, optional
        A block's id or name. Only the innermost loop or selection that holds it is drawn.
    max_blocks : int or None, default 40
        A larger function is folded to about this many boxes. None never folds.
    max_lines : int or None, default 30
        A longer block is cut to about this many lines. None never cuts.
    debug : bool, default False
        Also list `OpLine` and other debug information.

    Returns
    -------
    Graph
        A notebook draws it. It has `save(path)`, `dot` and `to_networkx()`.

    Examples
    --------
    >>> module = spvnb.examples()["teaching/if.frag.spv"]
    >>> module.cfg(highlight_positions=module.uses("result"))
    <Graph 'main': 4 nodes, 5 edges>
    >>> sorted(module.cfg().to_networkx().edges())
    [(6, 14), (6, 15), (6, 20), (14, 15), (20, 15)]
    """
    from spvnb.api.results.graph import Graph
    from spvnb.views.graphs.control_flow import Options, control_flow, focus

    check_limits(max_blocks=max_blocks, max_lines=max_lines)
    if color is not None and shade is not None:
        raise SpirvError("color and shade both fill the blocks; give one of them")
    options = Options(instructions, debug, max_blocks=max_blocks, max_lines=max_lines, color=color)
    number, options = focus(
        self._batch, options, function, highlight, highlight_positions, shade, unfold, within
    )
    draw = partial(control_flow, self._batch, number)
    return Graph(
        draw(options), partial(draw, replace(options, instructions=False, max_blocks=None))
    )


def dominator_tree(
    self: OneModule,
    function: int | str | None = None,
    *,
    post: bool = False,
    highlight: Blocks = (),
    shade: pd.Series[Any] | Mapping[int, float] | None = None,
    max_blocks: int | None = 60,
) -> Graph:
    """Draw the tree of a function's dominators.

    Each block hangs below the last one that every path to it must pass.

    Parameters
    ----------
    function : int or str, optional
        The function's id or name. By default it is the entry point, unless all that the other
        arguments name lies in another function.
    post : bool, default False
        Draw post-dominators: each block hangs below the first one that every path from it to an
        exit must pass.
    highlight : int, str, iterable or pandas.DataFrame, optional
        Blocks to mark: ids or names, one or many; a mask over `blocks`; or rows of a table.
    shade : pandas.Series or dict, optional
        Numbers indexed by block id, which colour the blocks.
    max_blocks : int or None, default 60
        The most blocks in the picture, which has those nearest to the root. None draws all.

    Returns
    -------
    Graph
        A notebook draws it. It has `save(path)`, `dot` and `to_networkx()`.

    Examples
    --------
    >>> module = spvnb.examples()["teaching/if.frag.spv"]
    >>> sorted(module.dominator_tree().to_networkx().edges())
    [(6, 14), (6, 15), (6, 20)]
    """
    from spvnb.api.results.graph import limited_graph
    from spvnb.views.graphs.dominators import dominator_tree
    from spvnb.views.graphs.emphasis import emphasis_in

    check_limits(max_blocks=max_blocks)
    number, emphasis = emphasis_in(self._batch, function, highlight, (), shade)
    return limited_graph(partial(dominator_tree, self._batch, number, post, emphasis), max_blocks)


def call_graph(
    self: OneModule, function: int | str | None = None, *, max_functions: int | None = 60
) -> Graph:
    """Draw which function calls which.

    Parameters
    ----------
    function : int or str, optional
        A function's id or name, to draw only what it reaches. By default all are drawn.
    max_functions : int or None, default 60
        The most functions in the picture. None draws all.

    Returns
    -------
    Graph
        A notebook draws it. It has `save(path)`, `dot` and `to_networkx()`.

    Examples
    --------
    >>> module = spvnb.examples()["teaching/call.frag.spv"]
    >>> calls = module.call_graph().to_networkx()
    >>> [(calls.nodes[a]["label"], calls.nodes[b]["label"]) for a, b in calls.edges()]
    [('main', 'hypotenuse'), ('hypotenuse', 'square')]
    """
    from spvnb.api.results.graph import limited_graph
    from spvnb.views.graphs.call_graph import call_graph

    check_limits(max_functions=max_functions)
    root = None if function is None else find_function(self._batch, function)
    return limited_graph(partial(call_graph, self._batch, root), max_functions)


def type_graph(
    self: OneModule, id: int | str | None = None, *, max_types: int | None = 40
) -> Graph:
    """Draw what a type is made of.

    Parameters
    ----------
    id : int or str, optional
        A type, or anything that has one: the id's number, its spelling in the listing, or its
        name. By default all types of the module are drawn.
    max_types : int or None, default 40
        The most types in the picture. None draws all.

    Returns
    -------
    Graph
        A notebook draws it. It has `save(path)`, `dot` and `to_networkx()`.

    Examples
    --------
    >>> module = spvnb.examples()["glsl/pbr.vert.spv"]
    >>> graph = module.type_graph("Light")
    >>> sorted(name for _, name in graph.to_networkx().nodes(data="type"))
    ['Light', 'f32', 'vec3<f32>']
    """
    from spvnb.api.results.graph import limited_graph
    from spvnb.views.graphs.type_graph import type_graph

    check_limits(max_types=max_types)
    position = None if id is None else find_definition(self._batch, id)
    return limited_graph(partial(type_graph, self._batch, position), max_types)


def dataflow(
    self: OneModule,
    id: int | str,
    *,
    forward: bool = False,
    depth: int | None = None,
    max_instructions: int | None = 40,
) -> Graph:
    """Draw what a value is made from, or what it feeds.

    Values are followed through stores and loads within a function. For a variable, the values
    are those stored in it or, with `forward`, those loaded from it.

    Parameters
    ----------
    id : int or str
        The id's number (`12`), its spelling in the listing (`"%12"`, `"%i_0"`), or its name.
    forward : bool, default False
        Draw what the value feeds, in place of what it is made from.
    depth : int, optional
        The most steps to follow. By default there is no limit.
    max_instructions : int or None, default 40
        The most instructions in the picture, which has the nearest ones. None draws all.

    Returns
    -------
    Graph
        A notebook draws it. It has `save(path)`, `dot` and `to_networkx()`.

    Examples
    --------
    >>> module = spvnb.examples()["teaching/if.frag.spv"]
    >>> graph = module.dataflow("result").to_networkx()
    >>> sorted({opcode for _, opcode in graph.nodes(data="opcode")})
    ['OpExtInst', 'OpFNegate', 'OpLoad', 'OpStore', 'OpVariable']
    """
    from spvnb.api.results.graph import limited_graph
    from spvnb.views.graphs.value_graph import value_graph

    check_limits(depth=depth, max_instructions=max_instructions)
    draw = partial(value_graph, self._batch, find_definition(self._batch, id), forward, depth)
    return limited_graph(draw, max_instructions)
