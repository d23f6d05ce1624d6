"""`Run`: what a shader did."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from itertools import islice
from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from spvnb.analysis.reflect.objects import ResourceKey
from spvnb.api.base import OneModule
from spvnb.api.results.markov_chain import MarkovChain
from spvnb.api.results.run_statistics import RunPlots, RunStatistics
from spvnb.execution import tables
from spvnb.execution.packing import as_python
from spvnb.execution.running import Execution
from spvnb.execution.tracing import trace
from spvnb.stats.executed import Executed, active_share
from spvnb.stats.instructions import Transitions
from spvnb.stats.markov import Chain
from spvnb.support.arguments import check_limits
from spvnb.support.errors import NotFoundError, SpirvError
from spvnb.views.core.saving import Savable
from spvnb.views.graphs.code import with_text
from spvnb.views.pages.run_card import MOST_OUTPUTS, RunSummary, run_html, run_text

if TYPE_CHECKING:
    from spvnb.api.results.graph import Blocks, Graph
    from spvnb.api.results.study_views import SourceView
    from spvnb.ir.positions import Positions
    from spvnb.widgets.stepper import Stepper


class Outputs(Mapping[ResourceKey, Any]):
    """What `run.outputs` gives: a mapping from variables to NumPy arrays.

    It lists what the shader can write, and takes the key of any variable.
    """

    def __init__(self, execution: Execution) -> None:
        self._execution = execution

    def __getitem__(self, key: ResourceKey) -> Any:
        return self._execution.array(*self._execution.program.variables.find(key))

    def __iter__(self) -> Iterator[ResourceKey]:
        return iter(self._execution.program.variables.written_keys())

    def __len__(self) -> int:
        return len(self._execution.program.variables.written_keys())

    def __repr__(self) -> str:
        return f"<spvnb outputs: {', '.join(map(repr, self)) or 'none'}>"


class Run(Savable):
    """What `module.run` gives: the values afterwards, what went wrong, and what was executed.

    Invocations are numbered from 0: vertices and fragments as given, pixels row by row, and the
    invocations of a dispatch workgroup by workgroup.

    Examples
    --------
    >>> module = spvnb.examples()["glsl/reduce.comp.spv"]
    >>> run = module.run({"source": {"values": [1, 2, 3, 4]}, "range": {"count": 4}})
    >>> run.invocations, run.value("result")["sums"][0]
    (256, 10.0)
    """

    def __init__(self, module: OneModule, execution: Execution) -> None:
        self._module, self._execution = module, execution
        self._executed = Executed(module._batch, execution)

    @property
    def invocations(self) -> int:
        """How many invocations ran."""
        return self._execution.launch.count

    @property
    def outputs(self) -> Mapping[ResourceKey, Any]:
        """Variables afterwards as NumPy arrays, by the keys that `inputs` takes.

        A struct is a structured array. What each invocation or each workgroup has to itself has a
        leading axis for them; a buffer or an image has none. So a block is a structured array with
        no axes, even if it has only one member: index it by the member's name, or use that name as
        the key.

        Examples
        --------
        >>> run = spvnb.examples()["teaching/for.frag.spv"].run({"count": [1, 4]})
        >>> list(run.outputs)
        ['result']
        >>> run.outputs["result"]
        array([0., 6.], dtype=float32)

        Here `result` is a block, whose member is `sums`:

        >>> module = spvnb.examples()["glsl/reduce.comp.spv"]
        >>> run = module.run({"source": [1, 2, 3, 4], "range": {"count": 4}})
        >>> run.outputs["result"]["sums"][:2]  # or run.outputs["sums"][:2]
        array([10.,  0.], dtype=float32)
        """
        return Outputs(self._execution)

    def value(self, key: ResourceKey, invocation: int = 0) -> Any:
        """Read a variable after the run, as plain Python values.

        Parameters
        ----------
        key : str, int or (set, binding)
            As for the `inputs` of `Module.run`: a resource's name, its block's name, its id, its
            `(set, binding)`, or the name of a built-in. The name or id of any other variable, such
            as a local one, will do too.
        invocation : int, default 0
            Whose copy to give, where each invocation or workgroup has its own.

        Returns
        -------
        dict, list or number
            A struct is a dict in member order, and an array or a vector is a list.

        See Also
        --------
        outputs : The same as NumPy arrays, for all invocations at once.

        Examples
        --------
        >>> run = spvnb.examples()["glsl/reduce.comp.spv"].run(groups=2)
        >>> run.value("GlobalInvocationId", invocation=300)
        [300, 0, 0]
        """
        return as_python(self._seen_by(key, invocation))

    def to_bytes(self, key: ResourceKey) -> bytes:
        """Read a buffer after the run, laid out as the application would read it.

        Parameters
        ----------
        key : str, int or (set, binding)
            As for the `inputs` of `Module.run`: the buffer's name, its block's name, its id or its
            `(set, binding)`. A member's name stands for its whole buffer.

        Returns
        -------
        bytes
            The buffer, with its offsets and padding.

        Examples
        --------
        >>> len(spvnb.examples()["teaching/layout_std140.comp.spv"].run().to_bytes("data"))
        148
        """
        return self._execution.to_bytes(self._execution.program.variables.find(key).variable)

    def pointee(self, address: int) -> Any:
        """Read the buffer that a buffer reference leads to, after the run.

        Parameters
        ----------
        address : int
            The reference, as `value` gives it.

        Returns
        -------
        dict, list or number
            The buffer, in the form of `value`.

        Examples
        --------
        >>> module = spvnb.examples()["glsl/vertex_pulling.vert.spv"]
        >>> run = module.run({"frame": {"objects": {"at": [{"material": 7}]}}})
        >>> run.pointee(run.value("frame")["objects"])["at"][0]["material"]
        7
        """
        return as_python(self._execution.pointee(address))

    @property
    def discarded(self) -> NDArray[np.bool_]:
        """For each invocation, whether it was discarded or demoted.

        Its outputs stay as it left them.
        """
        return np.isin(
            np.arange(self.invocations), np.concatenate([[], *self._execution.record.discarded])
        )

    @property
    def problems(self) -> pd.DataFrame:
        """What the specification leaves undefined, and the run met.

        One row for each instruction, `kind` and `variable`, with the first `invocation` that had
        it, a `count` of all, a `message` and the source's `line`. The kinds are `out_of_bounds`,
        `divergent_derivative`, `divergent_barrier`, `unreachable` and `printing`.

        Examples
        --------
        >>> module = spvnb.examples()["glsl/reduce.comp.spv"]
        >>> run = module.run({"source": {"values": [1, 2, 3, 4]}, "range": {"count": 6}})
        >>> run.problems[["kind", "variable", "invocation", "count"]]
                    kind variable  invocation  count
        0  out_of_bounds   source           4      2
        """
        return tables.problems_table(self._execution)

    @property
    def printed(self) -> pd.DataFrame:
        """One row for each line from DebugPrintf or `printf`: `position`, `invocation`, `text`."""
        return tables.printed_table(self._execution)

    @property
    def blocks(self) -> pd.DataFrame:
        """One row for each block of the module, as in `module.blocks`.

        `count` is how often an invocation ran it, and `subgroups` how often a subgroup did.
        `active_share` is the share of those subgroups' invocations that were active then.

        Examples
        --------
        >>> run = spvnb.examples()["teaching/for.frag.spv"].run({"count": [1, 4]})
        >>> run.blocks[["count", "subgroups", "active_share"]]
           count  subgroups  active_share
        0      2          1         1.000
        1      7          5         0.700
        2      7          5         0.700
        3      5          4         0.625
        4      5          4         0.625
        5      2          1         1.000
        """
        return tables.blocks_table(self._execution)

    @property
    def instructions(self) -> pd.DataFrame:
        """One row for each instruction that the entry point could execute.

        `count` is how often an invocation did, `share` its part of all steps, and `active_share`
        that of its block. The first columns join with those of `module.instructions`.

        Examples
        --------
        >>> run = spvnb.examples()["teaching/for.frag.spv"].run({"count": [1, 4]})
        >>> run.instructions.query("opcode == 'OpFAdd'")[["position", "opcode", "count"]]
            position  opcode  count
        18        58  OpFAdd      5
        """
        return with_text(self._module._batch, self._executed.table())

    @property
    def active_share(self) -> float:
        """The steps that were taken, as a share of those that subgroups had lanes for.

        It is 1 if no subgroup ever parted. The rest is lost to divergence.

        Examples
        --------
        >>> run = spvnb.examples()["glsl/reduce.comp.spv"].run(seed=1)
        >>> round(run.active_share, 2)
        0.96
        """
        return active_share(self._executed.table())

    @property
    def stats(self) -> RunStatistics:
        """The statistics of a module's code, with each instruction counted as often as it ran."""
        return RunStatistics(self._module, self._executed)

    @property
    def plot(self) -> RunPlots:
        """Plots of `stats`, and `against_written()`, which sets what ran beside what is written."""
        return RunPlots(self._module, self._executed)

    def markov(self, order: int = 1, gap: int = 0, *, debug: bool = True) -> MarkovChain:
        """Count the chain that predicts the opcode of an invocation's step from its earlier steps.

        Parameters
        ----------
        order : int, default 1
            How many opcodes it predicts from.
        gap : int, default 0
            How many steps are passed over between each opcode and the next.
        debug : bool, default True
            Whether debug instructions count in the modules that the chain scores. The chain itself
            is the same either way, since no step is a debug instruction.

        Returns
        -------
        MarkovChain
            The chain of what was executed.

        Examples
        --------
        >>> run = spvnb.examples()["glsl/reduce.comp.spv"].run(seed=1)
        >>> float(run.markov().matrix.loc["OpBranch", "OpLabel"])
        1.0
        """
        statistic = Transitions(order, gap, debug)
        return MarkovChain(Chain(statistic, self._executed.tabulate(statistic)))

    def trace(self, invocation: int = 0) -> pd.DataFrame:
        """List every step that one invocation took.

        Parameters
        ----------
        invocation : int, default 0
            Its number.

        Returns
        -------
        pandas.DataFrame
            One row per step. `value` is the instruction's result, what it stores or returns, or
            what decides its branch. `active` counts the invocations of the subgroup that took the
            step together, and `depth` the calls that are under way.

        Examples
        --------
        >>> run = spvnb.examples()["teaching/for.frag.spv"].run({"count": [1, 4]})
        >>> run.trace(1).query("opcode == 'OpFAdd'")[["opcode", "value", "active"]]
              opcode value  active
        step
        18    OpFAdd   0.0       2
        38    OpFAdd   1.0       1
        58    OpFAdd   3.0       1
        78    OpFAdd   6.0       1
        """
        batch, steps = self._module._batch, trace(self._execution, self._checked(invocation))
        return with_text(batch, tables.trace_table(batch, steps))

    def explore(self, invocation: int = 0) -> Stepper:
        """Open a widget that steps through an invocation, with its source, block and values.

        Parameters
        ----------
        invocation : int, default 0
            The one to start with.

        Returns
        -------
        Stepper
            End a cell with it to see it.

        Examples
        --------
        >>> run = spvnb.examples()["teaching/for.frag.spv"].run({"count": [1, 4]})
        >>> run.explore(1).invocation
        1
        """
        from spvnb.widgets.stepper import Stepper

        return Stepper(self._execution, self._checked(invocation))

    def cfg(
        self,
        function: int | str | None = None,
        *,
        instructions: bool | None = None,
        color: str = "count",
        highlight: Blocks = (),
        highlight_positions: Positions = (),
        unfold: Blocks = (),
        within: int | str | None = None,
        max_blocks: int | None = 40,
        max_lines: int | None = 30,
        debug: bool = False,
    ) -> Graph:
        """Draw a function's control flow, with how often each block and each edge was taken.

        Blocks show their `count` and `active_share`, and those that never ran are faded. In the
        arguments, blocks are given by id or name, one or many, or as a mask over `blocks` or rows
        of a table.

        Parameters
        ----------
        function : str or int, optional
            Its name or id; by default the entry point that ran.
        instructions : bool, optional
            List each block's code (True), or only name it (False). By default code is listed unless
            the graph is folded, and then only in highlighted and unfolded blocks.
        color : {"count", "active_share"}, default "count"
            "count" shades the blocks that ran most, and "active_share" those in which most lanes
            were idle.
        highlight : blocks, optional
            Blocks to mark.
        highlight_positions : int, list of int, mask or table, optional
            Instructions to mark, with their blocks: positions, a mask over the module's
            `instructions`, or rows of a table.
        unfold : blocks, optional
            Blocks to show however large the function is. A stack opens by its first block.
        within : str or int, optional
            Draw only the innermost loop or selection that holds this block.
        max_blocks : int or None, default 40
            A larger function is folded to about this many boxes. None never folds.
        max_lines : int or None, default 30
            A longer block is cut to about this many lines. None never cuts.
        debug : bool, default False
            Also list `OpLine` and other debug information.

        Returns
        -------
        Graph
            End a cell with it to see it.

        Examples
        --------
        >>> run = spvnb.examples()["teaching/for.frag.spv"].run({"count": [1, 4]})
        >>> graph = run.cfg(color="active_share", instructions=False)
        >>> [label for *_, label in graph.to_networkx().edges(data="label") if label]
        ['true 5×', 'false 2×']
        """
        from spvnb.api.results.graph import Graph
        from spvnb.views.graphs.control_flow import Options, control_flow, focus
        from spvnb.views.graphs.traffic import Traffic

        check_limits(max_blocks=max_blocks, max_lines=max_lines)
        batch, blocks = self._module._batch, self.blocks
        figures = blocks["count"].tolist(), blocks["active_share"].tolist()
        traffic = Traffic(self.invocations, *figures, self._execution.record.jumps)
        options = Options(
            instructions,
            debug,
            max_blocks=max_blocks,
            max_lines=max_lines,
            color=color,
            traffic=traffic,
        )
        entry = int(batch.scopes.result_id[self._execution.program.entry])
        number, options = focus(
            batch, options, function, highlight, highlight_positions, None, unfold, within, entry
        )
        draw = partial(control_flow, batch, number)
        return Graph(
            draw(options), partial(draw, replace(options, instructions=False, max_blocks=None))
        )

    def source_view(
        self, function: str | int | None = None, *, limit: int | None = 1000
    ) -> SourceView:
        """Show the embedded source, with each line's steps, how often it ran, and its active share.

        Parameters
        ----------
        function : str or int, optional
            The name or id of the one function to show; by default all.
        limit : int or None, default 1000
            The most instructions whose lines are shown, or None for all.

        Returns
        -------
        SourceView
            End a cell with it to see it. Its `table` has each instruction's `count`.

        Raises
        ------
        SpirvError
            If the module does not say where its code is from.

        Examples
        --------
        >>> run = spvnb.examples()["glsl-debug/reduce.comp.spv"].run(seed=1)
        >>> table = run.source_view("main").table
        >>> table.groupby("line")["count"].sum().nlargest(2).to_dict()
        {16: 26880, 17: 12288}
        """
        from spvnb.api.results.study_views import RunSourceView

        return RunSourceView(self._module._batch, function, limit, self._executed.table())

    def __repr__(self) -> str:
        return run_text(self._summary())

    def _repr_html_(self) -> str:
        return run_html(self._summary())

    def _summary(self) -> RunSummary:
        program, outputs = self._execution.program, {}
        for key in islice(self.outputs, MOST_OUTPUTS):
            name = key if isinstance(key, str) else f"%{key}"
            try:
                outputs[name] = self._seen_by(key, 0)
            except SpirvError as error:  # A buffer that the run never touched may be too large.
                outputs[name] = error.cause
        return RunSummary(
            name=self._module._batch.names[0],
            entry_point=program.name,
            stage=program.stage,
            invocations=self.invocations,
            steps=int(self._executed.counts.sum()),
            active_share=self.active_share,
            discarded=int(self.discarded.sum()),
            outputs=outputs,
            num_outputs=len(self.outputs),
            problems=self.problems,
            printed=self.printed,
        )

    def _seen_by(self, key: ResourceKey, invocation: int) -> Any:
        found, invocation = self._execution.program.variables.find(key), self._checked(invocation)
        contents = self._execution.array(*found)
        if found.variable.scope == "workgroup":
            invocation //= self._execution.launch.together
        return contents if found.variable.scope == "device" else contents[invocation]

    def _checked(self, invocation: int) -> int:
        if not isinstance(invocation, Integral) or not 0 <= invocation < self.invocations:
            cause = (
                f"invocations go from 0 to {self.invocations - 1:,}, so there is no {invocation!r}"
            )
            raise NotFoundError(cause, source=self._module._batch.names[0])
        return int(invocation)
