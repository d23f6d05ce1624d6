"""The explorer's tab Step: a run of the module, taken to the chosen instruction."""

from collections.abc import Callable
from typing import Any

import ipywidgets
import numpy as np

from spvnb.analysis.control import cfg
from spvnb.analysis.reflect.entries import all_entries, reaching_entries
from spvnb.binary.batch import Batch
from spvnb.execution.running import Execution
from spvnb.execution.tables import instruction_counts
from spvnb.execution.wave import Observer, Wave
from spvnb.ir.entry_points import entry_point_names, entry_points, stage_name
from spvnb.support.errors import SpirvError
from spvnb.views.pages.listing_margins import Margin, run_margin
from spvnb.widgets.protocols import ModuleLike, RunLike
from spvnb.widgets.stepper import Stepper

SEED = 1
_SEEDED = (
    f"The inputs are random, with seed={SEED}. For others, set explorer.run = module.run(...)."
)


class Runs:
    """Of one module: the user's own run, or else a seeded one of each entry point, on demand."""

    def __init__(self, module: ModuleLike, own: RunLike | None = None) -> None:
        self._module, self.own = module, own
        self._seeded: dict[int, RunLike | SpirvError] = {}
        self._point = 0
        self._margin: tuple[RunLike, Margin] | None = None

    def at(self, position: int | None) -> RunLike:
        """The entry point stays for as long as it can reach the position."""
        if self.own is not None:
            return self.own
        reaching = [] if position is None else _reaching(self._module._batch, position)
        if reaching and self._point not in reaching:
            self._point = reaching[0]
        if self._point not in self._seeded:
            self._seeded[self._point] = self._seeded_run()
        if isinstance(run := self._seeded[self._point], SpirvError):
            raise run.with_traceback(None)
        return run

    def margin(self, position: int | None) -> Margin:
        """The counts of the run that `at` gives."""
        run = self.at(position)
        if self._margin is None or self._margin[0] is not run:
            self._margin = run, run_margin(run.instructions)
        return self._margin[1]

    def _seeded_run(self) -> RunLike | SpirvError:
        """An error is kept too, since an endless loop takes seconds to give one."""
        batch, name, stage = self._module._batch, None, None
        if len(models := entry_points(batch).models):
            name = entry_point_names(batch)[self._point].as_py()
            stage = stage_name(batch, int(models[self._point]))
        try:
            return self._module.run(entry_point=name, stage=stage, seed=SEED)
        except SpirvError as error:
            return SpirvError(f"The module cannot be run with seeded inputs.\n{error}")


def _reaching(batch: Batch, position: int) -> list[int]:
    """The places in `entry_points` of those that call the function of this position."""
    functions, entries = cfg.functions(batch).at(np.array([position])), all_entries(batch)
    if functions[0] < 0:
        return []
    found, _ = reaching_entries(batch, entries, np.zeros(1, np.intp), functions)
    return sorted(point for point in entries.points[found].tolist() if point >= 0)


class _Visitors(Observer):
    def __init__(self, position: int) -> None:
        self._position = position
        self.invocations: set[int] = set()
        """The first of each group that executed it together."""

    def step(self, wave: Wave, position: int, value: Any) -> None:
        if position == self._position:
            active = wave.active_invocations()
            self.invocations.update(np.sort(active[active >= 0])[:1].tolist())


def _first_visitor(execution: Execution, position: int) -> int | None:
    visitors = _Visitors(position)
    if instruction_counts(execution)[position]:
        execution.replay(visitors)
    return min(visitors.invocations, default=None)


class RunTab:
    """`on_step` is given the position of each step that the user takes."""

    def __init__(self, on_step: Callable[[int], object]) -> None:
        self._on_step = on_step
        self._stepper: Stepper | None = None
        self.widget = ipywidgets.VBox()

    def show(self, runs: Runs, position: int | None) -> str:
        """Gives a note on the inputs. Raises `SpirvError` if the module cannot be run."""
        execution = runs.at(position)._execution
        if self._stepper is None:
            self._stepper = Stepper(execution, on_step=self._on_step)
            self.widget.children = (self._stepper.widget,)
        stepper = self._stepper
        if stepper._execution is not execution:
            stepper._follow(execution, 0)
        stepper._say("" if position is None else self._seek(stepper, execution, position))
        return "This is the run that you set as explorer.run." if runs.own else _SEEDED

    def still(self) -> str:
        return self._stepper._html if self._stepper else ""

    def _seek(self, stepper: Stepper, execution: Execution, position: int) -> str:
        """Gives what the user must be told, if anything."""
        if stepper._seek(position):
            return ""
        before, visitor = stepper.invocation, _first_visitor(execution, position)
        if visitor is not None:
            stepper._follow(execution, visitor)
            stepper._seek(position)
            return f"Invocation {before:,} did not execute this, so here is invocation {visitor:,}."
        batch = execution.program.batch
        if not batch.scopes.block[position]:
            return "The chosen instruction is in no block, so it is never executed."
        return "The chosen instruction was not executed in this run."
