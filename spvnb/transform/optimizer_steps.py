"""A module after each pass of spirv-opt, word for word as spirv-opt writes it if it stops there.

Feeding each pass the output of the one before gives other modules, because a new process numbers
new ids differently. So each module comes from the original, by one run of all the passes so far.
Most passes change nothing, and one run with `--print-all` tells which; those need no run of their
own. Its listings are only compared, since they hide ids behind names and cannot give the words.
"""

from collections.abc import Sequence
from functools import cache, partial
from typing import NamedTuple

from spvnb.support.errors import SpirvError
from spvnb.transform.optimizing import HEADING, Optimizer, failure

READ_AND_WRITE = "read-and-write"
"""The name of step 0, which has no pass. spirv-opt rewrites some debug information even then."""

_MAX_LISTED_BYTES = 1 << 20
"""The listings of `-O` take over a hundred times the module's size, so larger ones go without."""


class Step(NamedTuple):
    name: str
    flags: tuple[str, ...]
    """Those that make spirv-opt stop after this step."""
    passes: int
    """How many passes have run by then."""


def steps_of(optimizer: Optimizer) -> list[Step]:
    """Step 0, and then the passes that the installed spirv-opt runs for the flags."""
    passes_of = cache(partial(_pass_names, optimizer))
    flags = _with_arguments(optimizer.flags)
    so_far = tuple(word for flag in flags if not passes_of(flag) for word in flag)
    steps = [Step(READ_AND_WRITE, so_far, 0)]
    for flag in filter(passes_of, flags):
        names, before = passes_of(flag), steps[-1].passes
        # The last passes of --legalize-hlsl have no flags of their own, so they make one step.
        alone = 0
        while alone < len(names) - 1 and passes_of((f"--{names[alone]}",)) == [names[alone]]:
            alone += 1
            own_flags = tuple(f"--{name}" for name in names[:alone])
            steps.append(Step(names[alone - 1], so_far + own_flags, before + alone))
        so_far += flag
        name = " + ".join(names[alone:]) if len(names) > 1 else " ".join(flag).lstrip("-")
        steps.append(Step(name, so_far, before + len(names)))
    return steps


def _with_arguments(words: Sequence[str]) -> list[tuple[str, ...]]:
    """Each flag with its argument, which a few take as a word of its own."""
    flags: list[tuple[str, ...]] = []
    for word in words:
        if word.startswith("-Oconfig"):
            # spirv-opt runs such a file's passes out of turn, and names them without arguments.
            raise SpirvError(f"the passes of {word!r} cannot be told apart; give its flags instead")
        flags.append((word,) if word.startswith("-") or not flags else (*flags.pop(), word))
    return flags


def _pass_names(optimizer: Optimizer, flag: tuple[str, ...]) -> list[str]:
    """There are none for a flag that only sets an option, or that spirv-opt does not know."""
    done = optimizer.probe(flag)
    names = [name.decode(errors="replace") for name in HEADING.findall(done.stderr) if name]
    if done.returncode not in (0, 1) and not (names and flag[0] == f"--{names[0]}"):
        raise SpirvError(f"cannot list the passes of {flag[0]!r}: {failure(done).splitlines()[0]}")
    return names


def modules_after(optimizer: Optimizer, steps: Sequence[Step], binary: bytes) -> list[bytes]:
    """The module after each step. The last is `Optimizer.optimize`'s, by the very same run."""
    modules = [optimizer.optimize(binary, steps[0].flags)]
    idle = _idle_steps(optimizer, steps, binary)
    for number, step in enumerate(steps[1:], 1):
        try:
            if step is steps[-1]:
                modules.append(optimizer.optimize(binary))
            elif number in idle:
                modules.append(modules[-1])
            else:  # Step 0 has validated the module.
                modules.append(optimizer.optimize(binary, ["--skip-validation", *step.flags]))
        except SpirvError as error:
            raise SpirvError(f"at step {number}, {step.name}: {error.cause}") from None
    return modules


def _idle_steps(optimizer: Optimizer, steps: Sequence[Step], binary: bytes) -> set[int]:
    """Those that are known to leave the module as it was."""
    if len(steps) <= 3 or len(binary) > _MAX_LISTED_BYTES:
        return set()
    try:
        done = optimizer.attempt(["--print-all", "--skip-validation", *optimizer.flags], binary)
    except SpirvError:
        return set()  # The runs of the steps will find the pass that takes too long.
    listings = HEADING.split(done.stderr)[2::2]
    # There are fewer if a pass failed, and more if the module's own text looks like a heading.
    if done.returncode or len(listings) != steps[-1].passes + 1:
        return set()
    # A listing does not show that a named id was renumbered.
    return {
        number
        for number, step in enumerate(steps[1:], 1)
        if listings[steps[number - 1].passes] == listings[step.passes]
        and not step.name.endswith("-ids")
    }
