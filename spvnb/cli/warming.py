"""Fills the kernel cache by using every feature once, in processes, as numba compiles under a lock.

A step makes the calls that a user would, so kernels get the argument types that they get in use.
A test names any kernel that no step reaches.
"""

import inspect
import multiprocessing
import os
import signal
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor, as_completed
from functools import cache, cached_property

import spvnb
from spvnb.io.sources import varints
from spvnb.support.kernels import ready_kernels
from spvnb.support.parallel import thread_count

_SHADER, _OPTIMIZED = "glsl/pbr.frag.spv", "glsl-opt/pbr.frag.spv"


@cache
def _corpora() -> list[spvnb.Corpus]:
    """A large corpus and small ones, since codes are as narrow as the number of names allows."""
    examples = spvnb.examples()
    choices = ([_SHADER, _OPTIMIZED], ["teaching/minimal.comp.spv"])
    return [examples, *map(examples.select, choices)]


def _read_properties(owner: object) -> None:
    for name, member in inspect.getmembers(type(owner)):
        if isinstance(member, property | cached_property) and not name.startswith("_"):
            getattr(owner, name)


def _without_modules() -> None:
    """It comes first, to keep a second process from compiling the decoder too."""
    import matplotlib.font_manager  # noqa: F401  # The first import ever indexes the fonts.

    from spvnb.views.graphs.engine import bundled

    bundled.lay_out_json("digraph { a -> b }")
    varints.decode([b"\0"], [4])


def _tables() -> None:
    for corpus in _corpora():
        _read_properties(corpus)


def _statistics() -> None:
    for corpus in _corpora():
        for name, statistic in inspect.getmembers(corpus.stats, callable):
            parameters = inspect.signature(statistic).parameters if name[0] != "_" else {}
            if "by" in parameters:
                statistic()
                statistic(by="module")
        corpus.markov().surprise(corpus)


def _remapping() -> None:
    _corpora()[1].remap()
    _corpora()[1].tokens(relative=True).module(_SHADER)


def _reflection() -> None:
    _read_properties(_corpora()[1].reflect())


def _views() -> None:
    corpus = _corpora()[1]
    module = corpus[_SHADER]
    for view in (corpus, module, module.disassemble(), module.cfg(), corpus.explore()):
        view._repr_html_()
    corpus.disassemble()
    str(module.disassemble())


def _queries() -> None:
    corpus = _corpora()[1]
    corpus.search("OpFAdd(OpFMul(a, b), c)")
    corpus.features()
    corpus.families()
    corpus[_SHADER].run(seed=1).trace()
    spvnb.diff(corpus[_SHADER], corpus[_OPTIMIZED])._repr_html_()


STEPS = (_without_modules, _tables, _statistics, _remapping, _reflection, _views, _queries)


def _start_worker() -> None:
    os.environ.update(SPVNB_PROGRESS="0", SPVNB_THREADS="1")
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C ends it without a traceback.
    warnings.simplefilter("ignore", spvnb.SpirvWarning)


def _run(step: Callable[[], None]) -> set[str]:
    step()
    return ready_kernels()


def warm() -> Iterator[set[str]]:
    """Yields as each of `STEPS` ends, with the kernels that its process has ready."""
    processes, context = min(thread_count(), len(STEPS)), multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(processes, context, _start_worker) as pool:
        for done in as_completed([pool.submit(_run, step) for step in STEPS]):
            yield done.result()
