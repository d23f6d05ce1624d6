"""Running a scan's tasks on Dask: on the current `distributed.Client`, or else on a few threads."""

import secrets
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from typing import Any, NamedTuple, TypeVar

from spvnb.support.errors import NotInstalledError
from spvnb.support.parallel import thread_count
from spvnb.support.progress import with_progress

Item = TypeVar("Item")
Result = TypeVar("Result")

_FAN_IN = 8
_MOST_THREADS = 4  # each holds a partition, and more would mostly wait for the interpreter's lock


def import_dask(name: str = "dask") -> Any:
    try:
        return import_module(name)
    except ImportError as error:
        advice = 'install it with: pip install "dask[dataframe,distributed]"'
        raise NotInstalledError(f"spvnb.scan needs Dask ({error}); {advice}") from error


class Runner(NamedTuple):
    """Results come in the order of the items, whichever worker ends first."""

    progress: bool | None

    def map(self, work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
        return self._compute([_task(work, item) for item in items], len(items))

    def stream(
        self, work: Callable[[Item], Result], items: Sequence[Item], held: int
    ) -> Iterator[Result]:
        """As `map`, with no more than `held` results in memory."""
        for start in with_progress(range(0, len(items), held), "Writing", "steps", self.progress):
            yield from Runner(progress=False).map(work, items[start : start + held])

    def reduce(
        self,
        work: Callable[[Item], Result],
        merge: Callable[[Sequence[Result]], Result],
        items: Sequence[Item],
    ) -> Result:
        level, total = [_task(work, item) for item in items], len(items)
        while len(level) > 1 or total == len(items):  # a lone result is merged too
            level = [_task(merge, level[at : at + _FAN_IN]) for at in range(0, len(level), _FAN_IN)]
            total += len(level)
        result: Result = self._compute(level, total)[0]
        return result

    def _compute(self, tasks: list[Any], total: int) -> list[Any]:
        dask = import_dask()
        if dask.base.get_scheduler() is not None:
            return list(dask.compute(*tasks))
        ticks = iter(with_progress(range(total), "Scanning", "tasks", self.progress))
        next(ticks, None)
        ticking = import_dask("dask.callbacks").Callback(posttask=lambda *_: next(ticks, None))
        threads = dask.config.get("num_workers", None) or min(thread_count(), _MOST_THREADS)
        with ticking, ThreadPoolExecutor(threads, thread_name_prefix="spvnb") as pool:
            return list(dask.compute(*tasks, pool=pool))


def _task(work: Callable[[Any], Any], argument: Any) -> Any:
    # A name of our own spares Dask hashing the function, and keeps it from reusing old results.
    return import_dask().delayed(work, name="spvnb", pure=False)(
        argument, dask_key_name=f"spvnb-{secrets.token_hex(16)}"
    )
