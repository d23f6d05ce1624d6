"""`corpus.stats`: the statistics, each a plain DataFrame."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import pandas as pd

from spvnb.api.base import Loaded, Modules
from spvnb.binary.batch import Batch
from spvnb.io.loading.summary import module_labels
from spvnb.stats import counting, descriptors, headers, idioms, instructions, operands
from spvnb.stats.counting import Counts, Statistic
from spvnb.stats.requirements import Requirements
from spvnb.support.errors import NotFoundError, did_you_mean

By = str | Sequence[str] | None


def by_columns(by: By) -> list[str]:
    return [by] if isinstance(by, str) else list(dict.fromkeys(by or ()))


def tabulate(modules: Modules[Any], statistic: Statistic, by: By = None) -> pd.DataFrame:
    work = partial(_count, statistic, by_columns(by), isinstance(modules, Loaded))
    return counting.finish(statistic, modules._reduce(work, partial(counting.merge, statistic)))


def _count(
    statistic: Statistic, by: list[str], is_kept: bool, batch: Batch, extras: pd.DataFrame
) -> Counts:
    """A scan does not keep its batches, so its notes cannot wait until the counts are merged."""
    labels = module_labels(batch, extras, by) if by else None
    counts = counting.count(statistic, batch, statistic.occurrences(batch), labels)
    return counts if is_kept else counting.detach(counts)


class Statistics:
    """Counts over modules. Nothing is counted across the boundary between two.

    Each method gives its key columns, then `count`, `share` (of the counts in its group),
    `modules` (how many hold it) and `module_share`, with the commonest row first. `by` names
    columns of `modules` to group by, or `module` for each module alone.
    """

    _offered: tuple[str, ...]

    def __init__(self, modules: Modules[Any]) -> None:
        self._modules = modules

    def versions(self, *, by: By = None) -> pd.DataFrame:
        """Modules by SPIR-V version."""
        return self._tabulate(headers.Versions(), by)

    def generators(self, *, by: By = None) -> pd.DataFrame:
        """Modules by the tool that made them, and its version."""
        return self._tabulate(headers.Generators(), by)

    def capabilities(self, *, by: By = None) -> pd.DataFrame:
        """Declared capabilities."""
        return self._tabulate(headers.Capabilities(), by)

    def extensions(self, *, by: By = None) -> pd.DataFrame:
        """Declared extensions."""
        return self._tabulate(headers.Extensions(), by)

    def requirements(self, *, by: By = None) -> pd.DataFrame:
        """Versions, capabilities and extensions, with what each `needs` of a Vulkan device."""
        return self._tabulate(Requirements(), by)

    def opcodes(self, *, by: By = None, debug: bool = True, extended: bool = False) -> pd.DataFrame:
        """Instructions by opcode, with the words that they take.

        `by` also takes `type`, the result's type. `debug=False` leaves out debug instructions, and
        `extended=True` splits `OpExtInst` into rows such as `OpExtInst Sqrt`.
        """
        columns = by_columns(by)
        statistic = instructions.Opcodes(by_type="type" in columns, debug=debug, extended=extended)
        return self._tabulate(statistic, [name for name in columns if name != "type"])

    def arities(self, *, by: By = None) -> pd.DataFrame:
        """Instructions by opcode and number of operands."""
        return self._tabulate(instructions.Arities(), by)

    def transitions(self, gap: int = 0, *, by: By = None) -> pd.DataFrame:
        """Pairs of opcodes with `gap` instructions between them; `share` is within the first."""
        return self._tabulate(instructions.Transitions(gap=gap), by)

    def arity_transitions(self, *, by: By = None) -> pd.DataFrame:
        """Neighbouring opcodes, with the second's number of operands."""
        return self._tabulate(instructions.ArityTransitions(), by)

    def constants(self, *, by: By = None) -> pd.DataFrame:
        """`OpConstant` by type and bits, with the value as a float and as exact text."""
        return self._tabulate(operands.Constants(), by)

    def enums(self, *, by: By = None) -> pd.DataFrame:
        """Operands of every enumerated kind, by name; masks bit by bit."""
        return self._tabulate(operands.Enums(), by)

    def strings(self, *, by: By = None) -> pd.DataFrame:
        """String operands, by the opcode that holds them."""
        return self._tabulate(operands.Strings(), by)

    def slot_words(self, *, by: By = None) -> pd.DataFrame:
        """One-word operands that are not ids, by opcode and slot."""
        return self._tabulate(operands.SlotWords(), by)

    def id_descriptors(self, *, by: By = None) -> pd.DataFrame:
        """Id operands by descriptor, the hash that `spirv-stats` gives a definition."""
        return self._tabulate(descriptors.IdDescriptors(), by)

    def slot_descriptors(self, *, by: By = None) -> pd.DataFrame:
        """Id operands by opcode, slot and descriptor."""
        return self._tabulate(descriptors.SlotDescriptors(), by)

    def ext_instructions(self, *, by: By = None) -> pd.DataFrame:
        """Extended instructions, by set and name."""
        return self._tabulate(instructions.ExtInstructions(), by)

    def ngrams(
        self, n: int = 3, *, by: By = None, debug: bool = False, declarations: bool = False
    ) -> pd.DataFrame:
        """Runs of `n` instructions in functions, each spelt as a pattern for `search`.

        `debug=True` counts debug instructions, and `declarations=True` what precedes functions.
        """
        return self._tabulate(idioms.Ngrams(n, debug, declarations), by)

    def producers(self, *, by: By = None, declarations: bool = False) -> pd.DataFrame:
        """Uses of values, by the instruction that made each and the one that consumes it.

        `declarations=True` also counts the uses of constants and global variables.
        """
        return self._tabulate(idioms.Producers(declarations), by)

    def _tabulate(self, statistic: Statistic, by: By) -> pd.DataFrame:
        return tabulate(self._modules, statistic, by)

    def _named(self, name: str) -> Callable[..., pd.DataFrame]:
        if name not in STATISTICS:
            hint = did_you_mean(name, self._offered) or f"; there are {', '.join(self._offered)}"
            raise NotFoundError(f"there is no statistic {name!r}{hint}")
        method: Callable[..., pd.DataFrame] = getattr(self, name)
        return method

    def __repr__(self) -> str:
        return f"<spvnb statistics: {', '.join(self._offered)}>"

    def _repr_html_(self) -> str:
        from spvnb.views.pages.cards import menu_card

        return menu_card(
            "stats", "Each method returns a DataFrame, and takes by=.", self, self._offered
        )


STATISTICS = tuple(name for name in vars(Statistics) if not name.startswith("_"))
Statistics._offered = STATISTICS
