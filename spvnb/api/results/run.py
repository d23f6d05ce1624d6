"""`Run`: what a shader did."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from numbers import Integral
from typing import Any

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
from spvnb.support.errors import NotFoundError
from spvnb.views.graphs.code import with_text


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


class Run:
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
        found, invocation = self._execution.program.variables.find(key), self._checked(invocation)
        contents = self._execution.array(*found)
        if found.variable.scope == "workgroup":
            invocation //= self._execution.launch.together
        return as_python(contents if found.variable.scope == "device" else contents[invocation])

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

    def markov(self, order: int = 1, gap: int = 0) -> MarkovChain:
        """The chain that predicts the opcode of an invocation's step from its earlier steps.

        Parameters
        ----------
        order
            How many opcodes it predicts from.
        gap
            How many steps are passed over between each opcode and the next.

        Examples
        --------
        >>> run = spvnb.examples()["glsl/reduce.comp.spv"].run(seed=1)
        >>> float(run.markov().matrix.loc["OpBranch", "OpLabel"])
        1.0
        """
        statistic = Transitions(order, gap)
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

    def _checked(self, invocation: int) -> int:
        if not isinstance(invocation, Integral) or not 0 <= invocation < self.invocations:
            cause = (
                f"invocations go from 0 to {self.invocations - 1:,}, so there is no {invocation!r}"
            )
            raise NotFoundError(cause, source=self._module._batch.names[0])
        return int(invocation)
