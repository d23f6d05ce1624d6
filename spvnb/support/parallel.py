"""How work is made fast: compiled kernels, memory for them to fill, and threads to run them on."""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from threading import current_thread
from typing import TypeVar

import numba

from spvnb.support.kernels import kernel as kernel
from spvnb.support.kernels import subkernel as subkernel

Item = TypeVar("Item")
Result = TypeVar("Result")

_THREAD_NAME = "spvnb-worker"


def thread_count() -> int:
    """`SPVNB_THREADS`, or else the number of cores that this process may use."""
    return max(1, int(os.environ.get("SPVNB_THREADS") or numba.config.NUMBA_DEFAULT_NUM_THREADS))


@cache
def _pool(threads: int, process: int) -> ThreadPoolExecutor:
    """Kept, since a thread's memory is given up with it. A forked `process` needs its own."""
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


def map_threads(work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    return [work(items[0])] if len(items) == 1 else list(stream_threads(work, items))
