"""The members that two or three of `Module`, `Corpus` and `Scan` have, each written once.

A class that has one names it in its own body, so that its file shows all that it can do.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import chain
from numbers import Real
from typing import TYPE_CHECKING, Any, Generic

import pandas as pd

from spvnb.analysis.lint.findings import RULES, SEVERITIES, checked_rules
from spvnb.analysis.vulkan import support
from spvnb.analysis.vulkan.profiles import Profile, offered_by
from spvnb.api.base import Loaded, Modules, OneModule, Result
from spvnb.api.results.markov_chain import MarkovChain, chain_of
from spvnb.api.results.plots import Plots
from spvnb.api.results.statistics import By, Statistics, by_columns
from spvnb.api.tables import Frame
from spvnb.binary.batch import Batch
from spvnb.binary.series import concat_frames
from spvnb.grammar import grammar_at
from spvnb.io.loading.contents import errors_frame, pipeline_errors
from spvnb.io.loading.summary import module_labels, modules_table
from spvnb.stats.instructions import Transitions
from spvnb.support.arguments import check_count
from spvnb.support.errors import SpirvError

if TYPE_CHECKING:
    from spvnb.api.results.hit_listings import HitListings
    from spvnb.api.results.lint_view import LintView
    from spvnb.api.results.remapping import Remapping
    from spvnb.api.results.similarity_map import SimilarityMap
    from spvnb.api.results.variants import Variants
    from spvnb.widgets.markov_explorer import MarkovExplorer


class Attribute(property, Generic[Result]):
    """A property whose type is still known when it is defined outside its class."""

    if TYPE_CHECKING:

        def __init__(self, get: Callable[[Any], Result]) -> None: ...

        def __get__(self, modules: object, owner: Any = None, /) -> Result: ...  # type: ignore[override]


# Of a module, a corpus and a scan


@Attribute
def stats(self: Modules[Any]) -> Statistics:
    """Histograms of opcodes, constants, capabilities and more, as DataFrames."""
    return Statistics(self)


@Attribute
def plot(self: Modules[Any]) -> Plots:
    """Plots of the statistics."""
    return Plots(self)


def markov(self: Modules[Any], order: int = 1, gap: int = 0, *, debug: bool = True) -> MarkovChain:
    """The chain that predicts an opcode from the `order` before it.

    `gap` instructions are passed over between each opcode and the next. `debug=False` leaves out
    debug instructions, so that those on either side of one become neighbours.
    """
    return chain_of(self, Transitions(order, gap, debug))


def search(
    self: Modules[Any],
    pattern: str,
    *,
    commutative: bool = True,
    debug: bool = False,
    merge_loads: bool = False,
    follow: bool = False,
) -> pd.DataFrame:
    """One row for each instruction at which the pattern matches.

        OpLoad _ OpStore             neighbours; _ is any one instruction or operand
        OpStore(p, _) ... OpLoad(p)  later in the same block; p is the same id each time
        OpFAdd(OpFMul, _)            an operand is matched by the instruction that made it
        Sqrt(OpDot(x, x))            extended instructions go by name
        Pow(_, 2.0|0.5)              constants by value, and alternatives
        OpImageSample*               * in a name is any letters
        OpLoad & !type(f32|vec4)     & is both, and ! is not; type tests the result
        decorated(Binding, 3)        a decoration, with any of its parameters
        OpDPdx & control(divergent)  the level of reaching it; uniformity(...) is its result's

    The columns are `module`, `position`, `function`, `function_name`, `block`, `descriptor`,
    `opcode`, `result_id` and `type` of the first (or outermost) instruction; `matched` and
    `positions`, which list all of the hit's instructions; and one for each variable.

    With `commutative`, the operands of `OpFAdd` and the like match in either order. Debug
    instructions are passed over unless the pattern names them, or `debug` is set. With
    `merge_loads`, two loads of one place count as the same id if nothing is written between
    them, which unoptimised code needs. With `follow`, an operand stands for the instruction
    that computed its value, through local variables, copies and calls. See `show_hits`.
    """
    from spvnb.search.hit_table import COLUMNS, hits_frame
    from spvnb.search.pattern_parser import parse
    from spvnb.search.term_matching import Options

    parsed = parse(pattern, grammar_at(self._headers), COLUMNS)
    work = partial(hits_frame, parsed, Options(commutative, debug, merge_loads, follow))
    return self._reduce(work, concat_frames)


def show_hits(
    self: Modules[Any], hits: pd.DataFrame | str, *, context: int = 2, limit: int = 5
) -> HitListings:
    """The first `limit` hits, marked in their listings with `context` lines on either side.

    `hits` is a pattern, rows that `search` gave, or any table with `module` and `position`.
    """
    from spvnb.api.results.hit_listings import hit_listings

    check_count("limit", limit, 1)
    check_count("context", context, 0)
    table = search(self, hits) if isinstance(hits, str) else hits
    return hit_listings(table, self._batch_named, context, limit)


def lint(
    self: Modules[Frame],
    rules: str | Iterable[str] | None = None,
    *,
    ignore: str | Iterable[str] | None = None,
    severity: str = "note",
) -> Frame:
    """One row for each likely mistake, such as a derivative under divergent control flow.

        corpus.lint().rule.value_counts()
        module.lint("missing_non_uniform")

    `rules` are those to apply, by default all, and `ignore` those to leave out. `severity` is the
    least to report: "note", "warning" or "error". The columns are `module`, `position`, `rule`,
    `severity`, `message`, the position of the `cause`, and the source's `file`, `line` and `text`.
    """
    wanted = set(checked_rules(RULES if rules is None else rules)) - set(
        checked_rules(ignore or ())
    )
    if severity not in SEVERITIES:
        raise ValueError(f"severity must be one of {', '.join(SEVERITIES)}, not {severity!r}")
    found: Any = self.findings
    is_wanted = found["rule"].isin(sorted(wanted))
    is_wanted &= found["severity"].isin(SEVERITIES[SEVERITIES.index(severity) :])
    chosen: Frame = found[is_wanted].reset_index(drop=True)
    return chosen


def show_lint(
    self: Modules[Any],
    rules: pd.DataFrame | str | Iterable[str] | None = None,
    *,
    ignore: str | Iterable[str] = (),
    severity: str = "note",
    context: int = 2,
    limit: int = 10,
) -> LintView:
    """The findings of `lint`, counted by rule, and `limit` of them in their source or listing.

        corpus.show_lint(severity="warning")
        corpus.show_lint(corpus.lint().tail(3), context=5)

    `rules`, `ignore` and `severity` are those of `lint`. In place of `rules`, give rows that `lint`
    gave. A finding and its cause are marked, with `context` lines on either side of each.
    """
    from spvnb.api.results.lint_view import LintView

    check_count("limit", limit, 1)
    check_count("context", context, 0)
    found: Any = rules
    if not hasattr(rules, "columns"):
        found = lint(self, found, ignore=ignore, severity=severity)
    elif ignore or severity != "note":
        raise SpirvError("ignore and severity go with rules; of a table, pass the rows to show")
    table = found if isinstance(found, pd.DataFrame) else found.compute()
    return LintView(table, self._batch_named, context, limit)


def supported_by(
    self: Modules[Any], profile: Profile, *, name: str | None = None, by: By = "module"
) -> pd.DataFrame:
    """Whether a Vulkan device has what each module declares, and what it lacks.

        corpus.supported_by("VP_VULKANINFO_llvmpipe.json", by="folder")

    `profile` is the path of a Vulkan Profiles JSON, as `vulkaninfo --json` writes, or that JSON
    as a dict. `name` chooses among several profiles in it. There is a row for each value of `by`,
    which names columns of `modules`. After those come `supported`, the counts `modules` and
    `supported_modules`, `lacks` (the versions, capabilities and extensions that are not met) and
    `needs` (what the device would need to meet them).
    """
    offered = offered_by(profile, name)
    work = partial(_unmet, offered, by_columns(by or "module"))
    return support.support_table(offered, self._reduce(work, chained))


def _unmet(offered: frozenset[str], by: list[str], batch: Batch, extras: pd.DataFrame) -> list[Any]:
    return [(module_labels(batch, extras, by), support.unmet_by_module(offered, batch))]


# Of a module and a corpus


@Attribute
def modules(self: Loaded) -> pd.DataFrame:
    """One row per module, indexed by name: its header, language, stages, size and warnings."""
    return self._frame("modules", lambda: modules_table(self._contents))


@Attribute
def errors(self: Loaded) -> pd.DataFrame:
    """One row per module that could not be loaded: `module`, `offset` and `message`.

    A recorded pipeline that could not be read has a row too, under the name of its archive.
    """
    return errors_frame([*self._contents.errors, *pipeline_errors(self._contents.pipelines)])


@Attribute
def remapping(self: Loaded) -> Remapping | None:
    """What `remap` did to give this: old and new ids, and what each pass removed.

    None for what did not come straight from `remap`.
    """
    record: Remapping | None = self._kept.get("remapping")
    return record


def validate(
    self: Loaded, target_env: str | None = None, *, flags: str | Sequence[str] = ()
) -> pd.DataFrame:
    """Run spirv-val. One row per module: `module`, `valid`, `position` and `message`.

    `target_env` adds an environment's rules ("vulkan1.3", "opencl2.0", ...), and `flags` are
    passed on ("--scalar-block-layout"). `position` is the instruction at fault, where
    spirv-val names one. Raises `SpirvError` if spirv-val is not on PATH.
    """
    from spvnb.text.validation import validation_table

    arguments = flags.split() if isinstance(flags, str) else list(flags)
    return validation_table(self._batches, target_env, arguments)


def explore_markov(
    self: Loaded, opcode: str | None = None, *, gap: int = 0, debug: bool = True
) -> MarkovExplorer:
    """A widget that shows what precedes and follows an opcode, by default the commonest.

    `gap` instructions are passed over on either side, and `debug=False` leaves out debug
    instructions. Click a bar to move to its opcode.
    """
    from spvnb.widgets.markov_explorer import MarkovExplorer

    counts = Statistics(self)
    opcodes = counts.opcodes(debug=debug)["opcode"].tolist()
    transitions = partial(counts.transitions, debug=debug)
    return MarkovExplorer(transitions, opcodes, self._batches[0].grammar, opcode, gap)


# Of a corpus and a scan


def features(
    self: Modules[Any],
    groups: str | Sequence[str] = ("structure", "opcode"),
    *,
    shares: bool = False,
    debug: bool = False,
    columns: Iterable[str] | None = None,
) -> pd.DataFrame:
    """A row of finite float32 for each module, indexed by name, ready for scikit-learn.

    Columns are named like `opcode:OpLoad`. The groups are `structure` (instructions, blocks,
    loops, depth, ...), `opcode` (extended instructions by name), `class`, `capability` and
    `stage`. With `shares`, opcodes and classes are fractions of the module's instructions.
    Debug instructions count only with `debug`.

    `columns` takes the place of `groups`, and gives just those, with 0 for what a module
    lacks: `test.features(columns=train.features().columns)`.
    """
    from spvnb.similarity import features as vectors

    wanted = None if columns is None else [columns] if isinstance(columns, str) else [*columns]
    chosen = vectors.checked_groups(groups) if wanted is None else vectors.groups_of(wanted)
    parts = self._reduce(partial(vectors.count_features, chosen, shares, debug), chained)
    return vectors.feature_frame(parts, chosen, wanted)


def similar(self: Modules[Any], module: str | OneModule, n: int | None = 10) -> pd.DataFrame:
    """The `n` modules most like this one: `module`, `similarity` and `num_instructions`.

    A module that is given by name is left out; a `Module` may come from anywhere. Similarity
    runs from 0 to 1: of the pairs of neighbouring instructions that either module has, the
    share that both have. Operands and debug instructions do not count. `n=None` gives all.
    """
    from spvnb.similarity.nearest import greatest, profile, similarities

    check_count("n", 0 if n is None else n, 0)
    if not isinstance(module, str | OneModule):
        raise TypeError(f"similar takes a name or a Module, not a {type(module).__name__}")
    model = self._batch_named(module) if isinstance(module, str) else module._batch
    table = self._reduce(partial(similarities, profile(model)), concat_frames)
    if isinstance(module, str):
        table = table[table["module"] != module]
    return greatest(table, "similarity", n)


def similarity_map(self: Modules[Any]) -> SimilarityMap:
    """The modules in two dimensions, by their mix of instructions: see `points` and `plot`."""
    from spvnb.api.results.similarity_map import SimilarityMap
    from spvnb.similarity.projection import project

    return SimilarityMap(project(features(self, "opcode", shares=True)), self)


def outliers(
    self: Modules[Any], n: int | None = 10, *, order: int = 1, debug: bool = True
) -> pd.DataFrame:
    """The `n` modules that a Markov chain of all the other modules predicts worst.

    The columns are `module`, `surprise` (bits per instruction), `num_instructions`, `rarest`
    (the module's least likely step) and that step's `position`, which `show_hits` can show.
    `n=None` gives every module that has more than `order` instructions. `debug` is as for `markov`.
    """
    from spvnb.similarity.nearest import greatest
    from spvnb.similarity.outliers import model_of, surprises

    check_count("n", 0 if n is None else n, 0)
    model = model_of(markov(self, order, debug=debug)._chain)
    table = self._reduce(partial(surprises, model), concat_frames)
    return greatest(table, "surprise", n)


def families(self: Modules[Any], threshold: float = 0.8) -> pd.Series[int]:
    """Each module's family of near-duplicates, as a number in a Series indexed by name.

    Families are numbered from 0, the largest first, and a module that is like no other has its own.
    Not all pairs are compared, so a link may be missed, but none is false.

    Parameters
    ----------
    threshold
        Above 0 and up to 1. Two modules are linked if both have this share of the instructions
        that either has, whatever their ids, names and order. A family is all that links connect.

    Examples
    --------
    >>> corpus = spvnb.examples()
    >>> family = corpus.families(0.9)
    >>> corpus.select(family == 0).variants()
    >>> corpus.join(family).stats.opcodes(by="family")
    """
    from spvnb.similarity.families import families
    from spvnb.similarity.shingles import bags_of

    if not isinstance(threshold, Real) or not 0 < float(threshold) <= 1:
        raise SpirvError(f"threshold must be above 0 and at most 1, not {threshold!r}")
    return families(self._reduce(bags_of, chained), float(threshold))


def variants(self: Modules[Any]) -> Variants:
    """What differs between these modules, which are meant to be one of `families`.

    The result shows which resources, constants, opcodes and more come and go together, and in which
    modules. Its `table` and `members` have the same as DataFrames.

    Examples
    --------
    >>> corpus = spvnb.examples()
    >>> corpus.select(corpus.families() == 0).variants().table
    """
    from spvnb.api.results.variants import Variants
    from spvnb.similarity.holdings import gather
    from spvnb.similarity.variants import count_traits, differences

    return Variants(differences(gather(self._reduce(count_traits, chained))))


def chained(parts: Sequence[list[Any]]) -> list[Any]:
    return list(chain.from_iterable(parts))
