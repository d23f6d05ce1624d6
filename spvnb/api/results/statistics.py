"""`corpus.stats`: the statistics, each a plain DataFrame."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Unpack

import pandas as pd

from spvnb.api.base import Loaded, Modules
from spvnb.api.own_names import means_opclass, means_result_type
from spvnb.api.sampling import Sampling, SamplingOptions
from spvnb.binary.batch import Batch
from spvnb.io.loading.summary import module_labels
from spvnb.stats import counting, descriptors, headers, idioms, instructions, operands
from spvnb.stats.counting import Counts, Statistic
from spvnb.stats.requirements import Requirements
from spvnb.support.errors import NotFoundError, did_you_mean
from spvnb.views.core.saving import Savable

By = str | Sequence[str] | None


def by_columns(by: By) -> list[str]:
    return [by] if isinstance(by, str) else list(dict.fromkeys(by or ()))


def tabulate(modules: Modules[Any], statistic: Statistic, by: By = None) -> pd.DataFrame:
    work = partial(_count, statistic, by_columns(by), isinstance(modules, Loaded))
    return counting.finish(statistic, modules._reduce(work, partial(counting.merge, statistic)))


def _estimate(
    modules: Modules[Any], statistic: Statistic, by: By, sampling: Sampling
) -> pd.DataFrame:
    """As `tabulate`, with shares that are weighted, averaged or given intervals."""
    from spvnb.stats.estimates import estimate

    design = sampling.design(modules)
    work = partial(_count, statistic, by_columns(by), isinstance(modules, Loaded), by_module=True)
    counts = modules._reduce(work, partial(counting.merge, statistic))
    return counting.finish(statistic, counts, partial(estimate, design))


def _count(
    statistic: Statistic,
    by: list[str],
    is_kept: bool,
    batch: Batch,
    extras: pd.DataFrame,
    by_module: bool = False,
) -> Counts:
    """A scan does not keep its batches, so its notes cannot wait until the counts are merged."""
    labels = module_labels(batch, extras, by) if by else None
    counts = counting.count(
        statistic, batch, statistic.occurrences(batch), labels, by_module=by_module
    )
    return counts if is_kept else counting.detach(counts)


class Statistics(Savable):
    """Counts over modules. Nothing is counted across the boundary between two.

    Each method gives its key columns, then `count`, `share` (of the counts in its group),
    `modules` (how many hold it) and `module_share`, with the commonest row first. `by` names
    columns of `modules` to group by, or `module` for each module alone. A statistic with an
    `opcode` also takes `opclass`, the class of that opcode.

    Every method also takes these.

    ci
        A level such as 0.95. It adds `share_low`, `share_high`, `module_share_low` and
        `module_share_high`, by resampling modules. They are null for a group of one cluster.
    cluster
        Whatever `Corpus.groupby` takes, such as a column of `modules`, "fingerprint" or a Series by
        name. Modules with one label are resampled together.
    weights
        How much each module counts in both shares, given in the same ways. The counts stay as they
        are.
    average
        "pooled" takes `share` of all the counts, so large modules count for more. "modules" takes
        the mean of the modules' own shares.
    seed
        Of the resampling: 0 unless given, and different on each call if None.

    Examples
    --------
    >>> corpus = spvnb.examples()
    >>> corpus.stats.opcodes(ci=0.95, cluster=corpus.families(), average="modules")
    """

    _offered: tuple[str, ...]

    def __init__(self, modules: Modules[Any]) -> None:
        self._modules = modules

    def versions(self, *, by: By = None, **sampling: Unpack[SamplingOptions]) -> pd.DataFrame:
        """Modules by SPIR-V version."""
        return self._tabulate(headers.Versions(), by, sampling)

    def generators(self, *, by: By = None, **sampling: Unpack[SamplingOptions]) -> pd.DataFrame:
        """Modules by the tool that made them, and its version."""
        return self._tabulate(headers.Generators(), by, sampling)

    def capabilities(self, *, by: By = None, **sampling: Unpack[SamplingOptions]) -> pd.DataFrame:
        """Declared capabilities."""
        return self._tabulate(headers.Capabilities(), by, sampling)

    def extensions(self, *, by: By = None, **sampling: Unpack[SamplingOptions]) -> pd.DataFrame:
        """Declared extensions."""
        return self._tabulate(headers.Extensions(), by, sampling)

    def requirements(self, *, by: By = None, **sampling: Unpack[SamplingOptions]) -> pd.DataFrame:
        """Versions, capabilities and extensions, with what each `needs` of a Vulkan device."""
        return self._tabulate(Requirements(), by, sampling)

    def opcodes(
        self,
        *,
        by: By = None,
        debug: bool = True,
        extended: bool = False,
        **sampling: Unpack[SamplingOptions],
    ) -> pd.DataFrame:
        """Instructions by opcode, with the words that they take.

        `by` also takes `type`, the result's type; an own column of that name is `modules.type`.
        `debug=False` leaves out debug instructions, and `extended=True` splits `OpExtInst` into
        rows such as `OpExtInst Sqrt`.
        """
        columns = by_columns(by)
        by_type = means_result_type(columns, self._modules._own_columns)
        statistic = instructions.Opcodes(by_type=by_type, debug=debug, extended=extended)
        return self._of_opcodes(statistic, [name for name in columns if name != "type"], sampling)

    def arities(
        self, *, by: By = None, debug: bool = True, **sampling: Unpack[SamplingOptions]
    ) -> pd.DataFrame:
        """Instructions by opcode and number of operands, with debug instructions if `debug`."""
        return self._of_opcodes(instructions.Arities(debug), by, sampling)

    def transitions(
        self,
        gap: int = 0,
        *,
        by: By = None,
        debug: bool = True,
        **sampling: Unpack[SamplingOptions],
    ) -> pd.DataFrame:
        """Pairs of opcodes with `gap` instructions between them; `share` is within the first.

        `debug=False` leaves out debug instructions, so that those on either side become neighbours.
        """
        return self._of_opcodes(instructions.Transitions(gap=gap, debug=debug), by, sampling)

    def arity_transitions(
        self, *, by: By = None, debug: bool = True, **sampling: Unpack[SamplingOptions]
    ) -> pd.DataFrame:
        """Neighbours, with the second's number of operands. For `debug` see `transitions`."""
        return self._of_opcodes(instructions.ArityTransitions(debug), by, sampling)

    def constants(self, *, by: By = None, **sampling: Unpack[SamplingOptions]) -> pd.DataFrame:
        """`OpConstant` by type and bits, with the value as a float and as exact text."""
        return self._tabulate(operands.Constants(), by, sampling)

    def enums(self, *, by: By = None, **sampling: Unpack[SamplingOptions]) -> pd.DataFrame:
        """Operands of every enumerated kind, by name; masks bit by bit."""
        return self._tabulate(operands.Enums(), by, sampling)

    def strings(self, *, by: By = None, **sampling: Unpack[SamplingOptions]) -> pd.DataFrame:
        """String operands, by the opcode that holds them."""
        return self._of_opcodes(operands.Strings(), by, sampling)

    def slot_words(self, *, by: By = None, **sampling: Unpack[SamplingOptions]) -> pd.DataFrame:
        """One-word operands that are not ids, by opcode and slot."""
        return self._of_opcodes(operands.SlotWords(), by, sampling)

    def id_descriptors(self, *, by: By = None, **sampling: Unpack[SamplingOptions]) -> pd.DataFrame:
        """Id operands by descriptor, the hash that `spirv-stats` gives a definition."""
        return self._tabulate(descriptors.IdDescriptors(), by, sampling)

    def slot_descriptors(
        self, *, by: By = None, **sampling: Unpack[SamplingOptions]
    ) -> pd.DataFrame:
        """Id operands by opcode, slot and descriptor."""
        return self._of_opcodes(descriptors.SlotDescriptors(), by, sampling)

    def ext_instructions(
        self, *, by: By = None, debug: bool = True, **sampling: Unpack[SamplingOptions]
    ) -> pd.DataFrame:
        """Extended instructions, by set and name, with the sets of debug information if `debug`."""
        return self._tabulate(instructions.ExtInstructions(debug), by, sampling)

    def ngrams(
        self,
        n: int = 3,
        *,
        by: By = None,
        debug: bool = False,
        declarations: bool = False,
        **sampling: Unpack[SamplingOptions],
    ) -> pd.DataFrame:
        """Runs of `n` instructions in functions, each spelt as a pattern for `search`.

        `debug=True` counts debug instructions, and `declarations=True` what precedes functions.
        """
        return self._tabulate(idioms.Ngrams(n, debug, declarations), by, sampling)

    def producers(
        self, *, by: By = None, declarations: bool = False, **sampling: Unpack[SamplingOptions]
    ) -> pd.DataFrame:
        """Uses of values, by the instruction that made each and the one that consumes it.

        `declarations=True` also counts the uses of constants and global variables.
        """
        return self._tabulate(idioms.Producers(declarations), by, sampling)

    def _of_opcodes(self, statistic: Statistic, by: By, options: SamplingOptions) -> pd.DataFrame:
        """For a statistic with an `opcode` column, which can be grouped by its class."""
        columns = by_columns(by)
        if means_opclass(columns, self._modules._own_columns):
            statistic.by_class = True
            columns.remove("opclass")
        return self._tabulate(statistic, columns, options)

    def _tabulate(self, statistic: Statistic, by: By, options: SamplingOptions) -> pd.DataFrame:
        if sampling := Sampling.of(options):
            return _estimate(self._modules, statistic, by, sampling)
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
