"""Which modules `split` holds out: whole groups, at random, as near to a count as they allow."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from numbers import Integral, Real

from spvnb.api.subsets import sample
from spvnb.support.errors import SpirvError


def wanted_count(test: float, total: int) -> float:
    """How many of `total` modules a share or a count asks for."""
    if isinstance(test, Integral) and not isinstance(test, bool) and 0 <= int(test) <= total:
        return int(test)
    if isinstance(test, Real) and not isinstance(test, Integral) and 0 <= float(test) <= 1:
        return float(test) * total
    raise SpirvError(f"test must be a share from 0 to 1 or a count up to {total:,}, not {test!r}")


def held_out(
    names: Sequence[str], groups: Iterable[list[int]], wanted: float, seed: int | None
) -> set[int]:
    """The indices of the test modules. A group draws its lot by the name of its first module.

    Groups are taken in the order of their lots. Only how many of each size are taken is then
    changed, as little as it takes to reach the nearest total that any choice of groups has.
    """
    by_first = {names[members[0]]: members for members in groups}
    drawn = [by_first[name] for name in sample(list(by_first), len(by_first), seed)]
    if wanted in (0, len(names)):
        return set(range(int(wanted)))
    if len(drawn) == 1:
        raise SpirvError(f"cannot split: all {len(names):,} of the modules are in one group")
    of_size: dict[int, list[list[int]]] = defaultdict(list)
    by_lot, total = Counter[int](), 0
    for members in drawn:
        of_size[len(members)].append(members)
        by_lot[len(members)] += total + len(members) / 2 <= wanted
        total += len(members)
    sizes = sorted(of_size)
    totals = [1]  # Bit n of entry i says whether groups of the first i sizes can add up to n.
    for size in sizes:
        totals.append(_with_groups(totals[-1], size, len(of_size[size])))
    left = min(_bits(totals.pop())[1:-1], key=lambda count: abs(count - wanted))  # no side is empty
    taken: set[int] = set()
    for size in reversed(sizes):
        rest = set(_bits(totals.pop()))
        counts = [count for count in range(len(of_size[size]) + 1) if left - count * size in rest]
        count = min(counts, key=lambda count: abs(count - by_lot[size]))
        taken.update(index for members in of_size[size][:count] for index in members)
        left -= count * size
    return taken


def _with_groups(totals: int, size: int, count: int) -> int:
    """Bundles of 1, 2, 4 and so on groups make up every number of them, in few steps."""
    bundle = 1
    while count:
        bundle = min(bundle, count)
        totals |= totals << bundle * size
        count, bundle = count - bundle, 2 * bundle
    return totals


def _bits(number: int) -> list[int]:
    return [place for place, digit in enumerate(reversed(f"{number:b}")) if digit == "1"]
