"""The threads that kernels run on."""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from functools import cache
from threading import current_thread, main_thread
from typing import TypeVar

import numba
import numpy as np

from spvnb.support.errors import SpirvError
from spvnb.support.progress import with_progress

Item = TypeVar("Item")
Result = TypeVar("Result")

_THREAD_NAME = "spvnb-worker"


def thread_count() -> int:
    """`SPVNB_THREADS`, or else the number of cores that this process may use."""
    setting = os.environ.get("SPVNB_THREADS")
    try:
        return max(1, int(setting or numba.config.NUMBA_DEFAULT_NUM_THREADS))
    except ValueError:
        cause = f"SPVNB_THREADS is {setting!r}; set it to a whole number, or unset it for all cores"
        raise SpirvError(cause) from None


@cache
def _pool(threads: int, process: int) -> ThreadPoolExecutor:
    """Kept, since a thread's memory is given up with it. A forked `process` needs its own."""
    # glibc unmaps every freed block that is larger than any freed before, up to 32 MiB, so NumPy's
    # temporaries would fault their pages in anew each time. This block is never touched.
    np.empty(31 << 20, np.uint8)
    return ThreadPoolExecutor(threads, thread_name_prefix=_THREAD_NAME)


def stream_threads(work: Callable[[Item], Result], items: Iterable[Item]) -> Generator[Result]:
    """Results in order, taking only a few items ahead, so that Ctrl-C has little to wait for."""
    if current_thread().name.startswith(_THREAD_NAME):  # waiting for the pool in it would never end
        yield from map(work, items)
        return
    threads = thread_count()
    pending: deque[Future[Result]] = deque()
    try:
        for item in items:
            pending.append(_pool(threads, os.getpid()).submit(work, item))
            if len(pending) > 2 * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        for future in pending:
            future.cancel()


def stream_with_progress(
    work: Callable[[Item], Result], items: Sequence[Item], label: str, unit: str = "batches"
) -> Generator[Result]:
    """As `stream_threads`, with a bar once the user has waited a while."""
    show = None if current_thread() is main_thread() else False
    with closing(stream_threads(work, items)) as results:
        yield from with_progress(results, label, unit, show, len(items))


def map_threads(
    work: Callable[[Item], Result],
    items: Sequence[Item],
    label: str = "Computing",
    unit: str = "batches",
) -> list[Result]:
    """All the results, with a bar if they take long. Ctrl-C drops the items not yet begun."""
    if len(items) == 1:
        return [work(items[0])]
    return list(stream_with_progress(work, items, label, unit))
