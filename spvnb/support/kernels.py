"""Kernels: functions that numba compiles on first call, saying so if that takes a while."""

import math
import sys
import time
from collections.abc import Callable
from threading import Timer
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event

from spvnb.support import progress
from spvnb.support.kernel_cache import KernelCache, cache_fault

Function = TypeVar("Function", bound=Callable[..., Any])
Index = Any
"""An integer inside a kernel. numba infers its width and sign, by rules that mypy does not know."""

# Bounds checks stay on, as a stray read would kill the user's notebook. Without numba's runtime
# there is no reference counting, which halves compile time and makes calls between kernels free.
_OPTIONS = {"nogil": True, "boundscheck": True, "_nrt": False, "no_cfunc_wrapper": True}

_KERNELS: dict[Any, str] = {}


def kernel(function: Function) -> Function:
    """Compile on first call and cache on disk. A kernel allocates nothing: its caller does."""
    compiled = numba.njit(**_OPTIONS)(function)
    compiled._cache = KernelCache(compiled)
    # numba would first search all installed packages for its extensions, which no kernel uses.
    compiled._compilation_chain_init_hook = lambda: None
    _KERNELS[compiled] = compiled._cache.name
    return cast(Function, compiled)


def subkernel(function: Function) -> Function:
    """A part of a kernel, which only kernels can call."""
    return cast(Function, numba.njit(no_cpython_wrapper=True, **_OPTIONS)(function))


def inlined_subkernel(function: Function) -> Function:
    """A subkernel for an inner loop, where passing it many arrays would cost more than its work."""
    compiled = numba.njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)(function)
    return cast(Function, compiled)


def numpy_integers(count: int) -> list[Index]:
    """Constants to pass to a subkernel, which numba would compile anew for each Python integer."""
    return list(np.arange(count, dtype=np.int64))


def declared_kernels() -> set[str]:
    """The full names of the kernels in the modules that were imported so far."""
    return set(_KERNELS.values())


def ready_kernels() -> set[str]:
    """Those that this process has compiled, or has loaded from the cache."""
    return {name for compiled, name in _KERNELS.items() if compiled.signatures}


class _Notice(event.Listener):  # type: ignore[misc]
    """Explains a wait once. Compiles that follow one another closely count as one wait.

    numba compiles under a lock, so no two threads are here at once.
    """

    _PAUSE_SECONDS = 1.0

    def __init__(self) -> None:
        self._timers: list[Timer] = []
        self._waiting_since = self._last_end = -math.inf
        self._has_spoken = False

    def on_start(self, compiling: Any) -> None:
        if name := _KERNELS.get(compiling.data["dispatcher"]):
            now = time.monotonic()
            if not self._timers and now - self._last_end > self._PAUSE_SECONDS:
                self._waiting_since, self._has_spoken = now, False
            delay = self._waiting_since + progress.QUIET_SECONDS - now
            self._timers.append(Timer(max(delay, 0), self._speak, [name]))
            self._timers[-1].daemon = True
            self._timers[-1].start()

    def on_end(self, compiling: Any) -> None:
        if compiling.data["dispatcher"] in _KERNELS:
            self._timers.pop().cancel()
            self._last_end = time.monotonic()

    def _speak(self, name: str) -> None:
        if progress.is_watched() and not self._has_spoken:
            self._has_spoken = True
            advice = cache_fault() or "This happens once; `spvnb doctor --warm` does it all ahead"
            print(f"Compiling kernels of {name.rpartition('.')[0]}. {advice}.", file=sys.stderr)


event.register("numba:compile", _Notice())
