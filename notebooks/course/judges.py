"""Judges answers that are SPIR-V: by the specification's rules first, and then by running them.

Like a driver, `run` takes a module to be valid, and a learner may have no validator. So an answer
may use only those instructions for which spvnb knows all the rules that can matter in its frame.
"""

from collections import defaultdict

import numpy as np

import spvnb
from frames import DECLARATIONS, FRAGMENT, Mistake, Written
from spvnb.analysis.control import cfg
from spvnb.analysis.memory.pointers import variables_behind
from spvnb.analysis.validity.operand_types import is_checked
from spvnb.analysis.validity.rules import first_violation
from spvnb.analysis.validity.structure import structurally_reachable
from spvnb.binary.oddities import module_warnings
from spvnb.execution.limits import StepLimitError
from spvnb.execution.wave import Observer
from spvnb.grammar import Op
from spvnb.ir.index import module_index

# Both signs, both sides of 1, zero and large numbers, since a branch can tell all of these apart.
_XS = np.array([-3, 0.5, 2, 0, 1, -1, -0.25, -0.75, 0.125, 1.5, -1.5, 7.25, -40.5, 1000])
# A quad is its first value and its slopes, to the right and downwards.
_QUADS = [(-1, 3, 0), (3, 5, 0), (1.5, -2, 4), (0, 0.5, -1), (-8, 2, 1), (0.25, -0.125, 0.5)]
_MAX_STEPS = 1000


def _checked(lines, frame):
    written = Written(lines, frame)
    batch = written.batch
    if any(word.startswith(("!", "OpUnknown")) for word in written.origins.tokens):
        raise Mistake("Write instructions and operands by name, and not as raw words.")
    written.check_rules()
    for position in written.positions:
        if not is_checked(name := batch.grammar.opcode_name(batch.opcodes[position])):
            raise written.mistake_at(position, f"you do not need {name}, and it cannot be checked")
    _check_words(batch)
    is_dead = ~structurally_reachable(batch) & ~cfg.exit_blocks(batch)
    for label in cfg.blocks(batch).rows[is_dead]:
        raise written.mistake_at(label, "no path from the first block leads to this one")
    return written


def _check_words(batch):
    for warning in module_warnings(batch)[0]:
        raise Mistake(f"The module has a fault at {warning}.")


class _Stores(Observer):
    """Notes which invocations have stored to each variable, and the loads that came too soon.

    A run reads zero where nothing was stored, which must not pass for an answer.
    """

    def __init__(self, batch, count):
        self._batch = batch
        self.stored = defaultdict(lambda: np.zeros(count, bool))
        self.early_loads = []

    def step(self, wave, position, value):
        _, opcode, words = module_index(self._batch).at(position)
        active = wave.active_invocations()
        if opcode == Op.Variable:
            self.stored[position][active] = len(words) > 4
        elif opcode == Op.Store:
            self.stored[self.variable(words[1])][active] = True
        elif opcode == Op.Load:
            early = active[~self.stored[self.variable(words[3])][active]]
            self.early_loads += [(position, words[3], invocation) for invocation in early]

    def variable(self, pointer):
        position = module_index(self._batch).positions[pointer]
        return int(variables_behind(self._batch, np.array([position]))[0])


def _results(written, xs):
    """What a framed shader gives for each of `xs`, if that is well defined."""
    try:
        run = written.module.run({"x": xs}, max_steps=_MAX_STEPS)
    except StepLimitError as error:
        error.cause = "the shader never returns, but keeps coming back here"
        raise written.mistake(error) from None
    except spvnb.SpirvError as error:
        raise written.mistake(error) from None
    for problem in run.problems.itertuples():
        cause = {
            "divergent_derivative": "only part of the quad is active for this derivative",
            "unreachable": "the shader gets here, though it promises not to",
        }.get(problem.kind, problem.message)
        raise written.mistake_at(problem.position, f"for x = {xs[problem.invocation]:g}, {cause}")

    stores, ids = _Stores(written.batch, len(xs)), written.origins.numbering
    stores.stored[stores.variable(ids["%x"])][:] = True
    run._execution.replay(stores)
    for position, pointer, invocation in stores.early_loads:
        cause = f"for x = {xs[invocation]:g}, nothing has been stored to %{pointer} yet"
        raise written.mistake_at(position, cause)
    for x in xs[run.discarded | ~stores.stored[stores.variable(ids["%result"])]]:
        raise Mistake(f"For x = {x:g}, the result is never stored.")
    return run.outputs["result"]


def _differences(found, expected):
    return np.flatnonzero(~np.isclose(found, expected, rtol=1e-6, atol=1e-6))


def computes(function, *, at_most=None):
    """A judge of lines that store `function(x)` to `result`, in `at_most` so many instructions."""

    def judge(body):
        written = _checked(body, FRAGMENT)
        found, expected = _results(written, _XS), function(_XS)
        for at in _differences(found, expected):
            raise Mistake(
                f"For x = {_XS[at]:g}, the result is {found[at]:g}, not {expected[at]:g}."
            )
        if at_most and len(written.positions) > at_most:
            raise Mistake(f"The result is right, but takes {len(written.positions)} instructions.")
        return True

    return judge


def mends_derivative(body):
    xs = np.array([[x, x + right, x + down, x + right + down] for x, right, down in _QUADS])
    expected = np.where(xs > 0, [[right] for _, right, _ in _QUADS], 0)
    found = _results(_checked(body, FRAGMENT), xs.ravel()).reshape(xs.shape)
    for quad in _differences(found.ravel(), expected.ravel()) // 4:
        x, got, wanted = (", ".join(f"{n:g}" for n in each[quad]) for each in (xs, found, expected))
        raise Mistake(f"For a quad with x = [{x}], the results are [{got}], not [{wanted}].")
    return True


def declares_mat2(text):
    return "mat2x2<f32>" in set(_checked(text, DECLARATIONS).module.types.type)


def edited_like(expected):
    """A judge of a module that is to equal `expected()`, but for its ids and debug information."""

    def judge(module):
        if not isinstance(module, spvnb.Module):
            raise Mistake("The answer is a module.")
        batch, wanted = module._batch, expected()
        _check_words(batch)
        if violation := first_violation(batch):
            position = int(batch.offsets.searchsorted(violation.offset))
            raise Mistake(f"At position {position}, with raw ids: {violation.cause}.")
        has_others = not set(batch.opcodes) <= {*wanted._batch.opcodes, Op.NoLine}
        return not has_others and spvnb.diff(wanted, module, debug=False).changes.empty

    return judge
