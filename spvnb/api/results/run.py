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
    from collections.abc import Iterable

    from spvnb.api.results.graph import Graph
    from spvnb.api.results.study_views import SourceView
    from spvnb.ir.positions import Positions
    from spvnb.widgets.stepper import Stepper

    Blocks = int | str | Iterable[int | str] | pd.DataFrame


class Outputs(Mapping[ResourceKey, Any]):
    """`run.outputs`. It lists what the shader can write, and takes the key of any variable."""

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
    """

    def __init__(self, module: OneModule, execution: Execution) -> None:
        self._module, self._execution = module, execution
        self._executed = Executed(module._batch, execution)

    @property
    def invocations(self) -> int:
        """How many there were."""
        return self._execution.launch.count

    @property
    def outputs(self) -> Mapping[ResourceKey, Any]:
        """Variables afterwards as NumPy arrays, by the keys that `inputs` takes.

        A struct is a structured array. What each invocation or each workgroup has to itself has a
        leading axis for them; a buffer or an image has none.
        """
        return Outputs(self._execution)

    def value(self, key: ResourceKey, invocation: int = 0) -> Any:
        """A variable afterwards, as dicts in member order, lists and numbers.

        Parameters
        ----------
        key
            As for `inputs`, or the name or id of any other variable, such as a local one.
        invocation
            Whose copy to give, where each invocation or workgroup has its own.

        Examples
        --------
        >>> run = spvnb.examples()["glsl/reduce.comp.spv"].run(groups=2)
        >>> run.value("GlobalInvocationId", invocation=300)
        [300, 0, 0]
        """
        return as_python(self._seen_by(key, invocation))

    def to_bytes(self, key: ResourceKey) -> bytes:
        """A buffer afterwards, laid out as the application would read it.

        Parameters
        ----------
        key
            As for `inputs`. A member's name stands for its whole buffer.

        Examples
        --------
        >>> len(spvnb.examples()["teaching/layout_std140.comp.spv"].run().to_bytes("data"))
        148
        """
        return self._execution.to_bytes(self._execution.program.variables.find(key).variable)

    def pointee(self, address: int) -> Any:
        """The buffer that a buffer reference leads to, afterwards, in the form of `value`.

        Parameters
        ----------
        address
            The reference, as `value` gives it.

        Examples
        --------
        >>> run.pointee(run.value("push")["particles"])  # doctest: +SKIP
        """
        return as_python(self._execution.pointee(address))

    @property
    def discarded(self) -> NDArray[np.bool_]:
        """For each invocation: was it discarded or demoted? Its outputs stay as it left them."""
        return np.isin(
            np.arange(self.invocations), np.concatenate([[], *self._execution.record.discarded])
        )

    @property
    def problems(self) -> pd.DataFrame:
        """What the specification leaves undefined, and the run met.

        One row for each instruction, `kind` and `variable`, with the first `invocation` that had
        it, a `count` of all, a `message` and the source's `line`. The kinds are `out_of_bounds`,
        `divergent_derivative`, `divergent_barrier`, `unreachable` and `printing`.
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
        """
        return tables.blocks_table(self._execution)

    @property
    def instructions(self) -> pd.DataFrame:
        """One row for each instruction that the entry point could execute.

        `count` is how often an invocation did, `share` its part of all steps, and `active_share`
        that of its block. The first columns join with those of `module.instructions`.
        """
        return with_text(self._module._batch, self._executed.table())

    @property
    def active_share(self) -> float:
        """The steps that were taken, as a share of those that subgroups had lanes for.

        It is 1 if no subgroup ever parted. The rest is lost to divergence.
        """
        return active_share(self._executed.table())

    @property
    def stats(self) -> RunStatistics:
        """The statistics of a module's code, with each instruction counted as often as it ran."""
        return RunStatistics(self._module, self._executed)

    @property
    def plot(self) -> RunPlots:
        """Plots of the statistics."""
        return RunPlots(self._module, self._executed)

    def markov(self, order: int = 1, gap: int = 0, *, debug: bool = True) -> MarkovChain:
        """The chain that predicts the opcode of an invocation's step from its earlier steps.

        Parameters
        ----------
        order
            How many opcodes it predicts from.
        gap
            How many steps are passed over between each opcode and the next.
        debug
            As for a module. No step is a debug instruction, so this only decides whether they
            count in the modules that the chain scores.

        Examples
        --------
        >>> run = spvnb.examples()["glsl/reduce.comp.spv"].run(seed=1)
        >>> float(run.markov().matrix.loc["OpBranch", "OpLabel"])
        1.0
        """
        statistic = Transitions(order, gap, debug)
        return MarkovChain(Chain(statistic, self._executed.tabulate(statistic)))

    def trace(self, invocation: int = 0) -> pd.DataFrame:
        """One row for each step of an invocation.

        `value` is the instruction's result, what it stores or returns, or what decides its branch.
        `active` counts the invocations of the subgroup that took the step together, and `depth`
        the calls that are under way.

        Parameters
        ----------
        invocation
            Its number.

        Examples
        --------
        >>> run = spvnb.examples()["glsl/reduce.comp.spv"].run(seed=1)
        >>> run.trace(5).opcode.iloc[-1]
        'OpReturn'
        """
        batch, steps = self._module._batch, trace(self._execution, self._checked(invocation))
        return with_text(batch, tables.trace_table(batch, steps))

    def explore(self, invocation: int = 0) -> Stepper:
        """A widget that steps through an invocation, with its source, block and values.

        Parameters
        ----------
        invocation
            The one to start with.

        Examples
        --------
        >>> stepper = spvnb.examples()["teaching/for.frag.spv"].run(seed=1).explore()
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
        """A function's control-flow graph, with how often each block and each edge was taken.

        Blocks show their `count` and `active_share`, and those that never ran are faded.

        Parameters
        ----------
        function
            Its name or id; by default the entry point that ran.
        color
            "count" shades the blocks that ran most, and "active_share" those in which most lanes
            were idle.
        instructions, highlight, highlight_positions, unfold, within, max_blocks, max_lines, debug
            As for `Module.cfg`.

        Examples
        --------
        >>> run = spvnb.examples()["glsl/reduce.comp.spv"].run(seed=1)
        >>> graph = run.cfg(color="active_share", instructions=False)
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
        """The embedded source, with each line's steps, how often it ran, and its active share.

        Raises `SpirvError` if the module does not say where its code is from.

        Parameters
        ----------
        function
            The name or id of the one function to show.
        limit
            The most instructions whose lines are shown, or None for all.

        Examples
        --------
        >>> run = spvnb.examples()["glsl-debug/reduce.comp.spv"].run(seed=1)
        >>> int(run.source_view("main").table["count"].max())
        2304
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
