"""The members that two or three of `Module`, `Corpus` and `Scan` have, each written once.

A class that has one names it in its own body, so that its file shows all that it can do.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from numbers import Real
from typing import TYPE_CHECKING, Any, Generic

import pandas as pd

from spvnb.analysis.lint.findings import RULES, SEVERITIES, checked_rules
from spvnb.analysis.vulkan import support
from spvnb.analysis.vulkan.profiles import Profile, offered_by
from spvnb.api.base import Loaded, Modules, OneModule, Result, chained
from spvnb.api.results.markov_chain import MarkovChain, chain_of
from spvnb.api.results.plots import Plots
from spvnb.api.results.statistics import By, Statistics, by_columns
from spvnb.api.tables import Frame
from spvnb.binary.batch import Batch
from spvnb.binary.series import concat_frames
from spvnb.grammar import grammar_at
from spvnb.io.loading.contents import errors_frame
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
    """Histograms of opcodes, constants, capabilities and more, each a method that gives a table.

    Examples
    --------
    >>> spvnb.examples().stats.opcodes()[["opcode", "count", "modules"]].head(3)
           opcode  count  modules
    0      OpName   3027      196
    1      OpLoad   2717      194
    2  OpDecorate   2201      194
    """
    return Statistics(self)


@Attribute
def plot(self: Modules[Any]) -> Plots:
    """Plots of the statistics, each a method that draws with Matplotlib.

    Examples
    --------
    >>> axes = spvnb.examples().plot.opcodes(top=3)
    >>> [label.get_text() for label in axes.get_yticklabels()]
    ['OpName', 'OpLoad', 'OpDecorate']
    """
    return Plots(self)


def markov(self: Modules[Any], order: int = 1, gap: int = 0, *, debug: bool = True) -> MarkovChain:
    """Fit a Markov chain that predicts each opcode from those before it.

    Parameters
    ----------
    order : int, default 1
        How many earlier opcodes a prediction looks at.
    gap : int, default 0
        How many instructions are passed over between each opcode and the next.
    debug : bool, default True
        Count the debug instructions. Without them, those on either side of one are neighbours.

    Returns
    -------
    MarkovChain
        It has the `counts` and the `entropy`, and can `plot`, `sample` and `evaluate`.

    Examples
    --------
    >>> corpus = spvnb.examples()
    >>> corpus.markov()
    <spvnb.MarkovChain of order 1, gap 0: 1,188 transitions, 2.28 bits per instruction in training>
    >>> round(corpus.markov(order=2).entropy, 2)
    1.74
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
    """Find the instructions at which a pattern matches.

    ```text
    OpLoad _ OpStore             neighbours; _ is any one instruction or operand
    OpStore(p, _) ... OpLoad(p)  later in the same block; p is the same id each time
    OpFAdd(OpFMul, _)            an operand is matched by the instruction that made it
    Sqrt(OpDot(x, x))            extended instructions go by name
    Pow(_, 2.0|0.5)              constants by value, and alternatives
    OpImageSample*               * in a name is any letters
    OpLoad & !type(f32|vec4)     & is both, and ! is not; type tests the result
    decorated(Binding, 3)        a decoration, with any of its parameters
    OpDPdx & control(divergent)  the level of reaching it; uniformity(...) is its result's
    ```

    Parameters
    ----------
    pattern : str
        What to find, in the forms above. Operands are counted after the result and its type.
    commutative : bool, default True
        Let the operands of `OpFAdd` and the like match in either order.
    debug : bool, default False
        Count debug instructions as neighbours. Otherwise they are passed over, unless the pattern
        names them.
    merge_loads : bool, default False
        Count two loads of one place as the same id if nothing is written between them, which
        unoptimised code needs.
    follow : bool, default False
        Let an operand stand for the instruction that computed its value, through local variables,
        copies and calls.

    Returns
    -------
    pandas.DataFrame
        One row per hit. The columns are `module`, `position`, `function`, `function_name`, `block`,
        `descriptor`, `opcode`, `result_id` and `type` of the first (or outermost) instruction;
        `matched` and `positions`, which list all of the hit's instructions; and one for each
        variable.

    Raises
    ------
    SpirvError
        If the pattern makes no sense. The message gives the column of the mistake.

    See Also
    --------
    show_hits : Marks the hits in their listings.

    Examples
    --------
    >>> hits = spvnb.examples().search("OpFAdd(OpFMul, _)")
    >>> hits[["module", "position", "function_name", "type"]].head(3)
                              module  position function_name       type
    0  glsl-debug/particles.comp.spv       351          main        f32
    1        glsl-debug/pbr.frag.spv       355          main  vec3<f32>
    2        glsl-debug/pbr.frag.spv       398  distribution        f32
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
    """Show the first hits of a search, marked in their listings.

    Parameters
    ----------
    hits : str or pandas.DataFrame
        A pattern, rows that `search` gave, or any table with `module` and `position`.
    context : int, default 2
        How many lines to show on either side of each marked one.
    limit : int, default 5
        The most hits to show.

    Returns
    -------
    HitListings
        A view of the excerpts. Its `listings` has them by module.

    Examples
    --------
    >>> module = spvnb.examples()["teaching/for.frag.spv"]
    >>> module.show_hits("OpFAdd", context=1)
    ; teaching/for.frag.spv
             %28 = OpLoad %float %sum
             %29 = OpFAdd %float %28 %27  ; <--
                   OpStore %sum %29
    ...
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
    """Find likely mistakes, such as a derivative under divergent control flow.

    Parameters
    ----------
    rules : str or iterable of str, optional
        The rules to apply, by default all: `"divergent_derivative"`, `"divergent_barrier"`,
        `"missing_non_uniform"`, `"uninitialized_read"`, `"index_out_of_range"`,
        `"unwritten_output"` and `"unused_resource"`.
    ignore : str or iterable of str, optional
        Rules to leave out.
    severity : {"note", "warning", "error"}, default "note"
        The least severity to report.

    Returns
    -------
    pandas.DataFrame
        One row per finding: `module`, `position`, `rule`, `severity`, `message`, the position of
        the `cause`, and the source's `file`, `line` and `text`. A scan gives a Dask DataFrame.

    See Also
    --------
    show_lint : Shows the findings in their source.

    Examples
    --------
    A shader that has lost the first value of its `sum`:

    >>> text = str(spvnb.examples()["teaching/for.frag.spv"].disassemble())
    >>> module = spvnb.assemble(text.replace("OpStore %sum %float_0", ""))
    >>> module.lint()[["rule", "severity", "line", "text"]]
                     rule severity  line                      text
    0  uninitialized_read    error     9          sum += float(i);
    """
    wanted = set(checked_rules(RULES if rules is None else rules))
    wanted -= set(checked_rules(() if ignore is None else ignore))
    if severity not in SEVERITIES:
        raise SpirvError(f"severity must be one of {', '.join(SEVERITIES)}, not {severity!r}")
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
    """Show the findings of `lint`, counted by rule, and some of them in their source or listing.

    Each finding that is shown is marked, and so is its cause.

    Parameters
    ----------
    rules : str, iterable of str or pandas.DataFrame, optional
        The rules to apply, by default all, as for `lint`. Or rows that `lint` gave, which do not go
        with `ignore` or `severity`.
    ignore : str or iterable of str, optional
        Rules to leave out.
    severity : {"note", "warning", "error"}, default "note"
        The least severity to report.
    context : int, default 2
        How many lines to show on either side of each marked one.
    limit : int, default 10
        The most findings to show in their code.

    Returns
    -------
    LintView
        A view, whose `summary` has the counts and whose `table` has the findings.

    Examples
    --------
    A shader that has lost the first value of its `sum`:

    >>> text = str(spvnb.examples()["teaching/for.frag.spv"].disassemble())
    >>> module = spvnb.assemble(text.replace("OpStore %sum %float_0", ""))
    >>> module.show_lint(severity="warning", context=1)
    Lint: 1 error in 1 module
    ...
    error: 'sum' is read before anything is stored there, in the first turn of a loop. ...
         8 |     for (int i = 0; i < count; i++) {
         9 |         sum += float(i);  <-- here
        10 |     }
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
    """Tell whether a Vulkan device has what each module declares, and what it lacks.

    Parameters
    ----------
    profile : str, path-like or dict
        The path of a Vulkan Profiles JSON, as `vulkaninfo --json` writes, or that JSON as a dict.
    name : str, optional
        The profile to use, where the JSON has several.
    by : str or sequence of str, default "module"
        Columns of `modules`. There is a row for each of their values.

    Returns
    -------
    pandas.DataFrame
        After the columns of `by` come `supported`, the counts `modules` and `supported_modules`,
        `lacks` (the versions, capabilities and extensions that are not met) and `needs` (what the
        device would need to meet them).

    Examples
    --------
    >>> bare = {
    ...     "profiles": {"bare": {"api-version": "1.1.0", "capabilities": ["device"]}},
    ...     "capabilities": {"device": {}},
    ... }
    >>> verdicts = spvnb.examples().select("hlsl/*").supported_by(bare)
    >>> verdicts.query("not supported")[["module", "lacks", "needs"]]
                      module     lacks           needs
    4  hlsl/normals.geom.spv  Geometry  geometryShader
    """
    offered = offered_by(profile, name)
    work = partial(_unmet, offered, by_columns(by or "module"))
    return support.support_table(offered, self._reduce(work, chained))


def _unmet(offered: frozenset[str], by: list[str], batch: Batch, extras: pd.DataFrame) -> list[Any]:
    return [(module_labels(batch, extras, by), support.unmet_by_module(offered, batch))]


# Of a module and a corpus


@Attribute
def modules(self: Loaded) -> pd.DataFrame:
    """One row per module, indexed by name: its header, language, stages, size and warnings.

    Examples
    --------
    >>> corpus = spvnb.examples().select("*/reduce.comp.spv")
    >>> corpus.modules[["version", "language", "stages", "size_bytes"]].tail(3)
                             version language     stages  size_bytes
    module
    hlsl-opt/reduce.comp.spv     1.0     HLSL  GLCompute        2008
    hlsl/reduce.comp.spv         1.0     HLSL  GLCompute        2120
    slang/reduce.comp.spv        1.5    Slang  GLCompute        2412
    """
    return self._frame("modules", lambda: modules_table(self._contents))


@Attribute
def errors(self: Loaded) -> pd.DataFrame:
    """One row per module that could not be loaded: `module`, `offset` and `message`.

    A module that `optimize` or `remap` failed on has a row too. So has a recorded pipeline that
    could not be read, under the name of its archive.

    Examples
    --------
    >>> import warnings
    >>> data = spvnb.examples()["teaching/for.frag.spv"].to_bytes()
    >>> with warnings.catch_warnings(action="ignore"):
    ...     corpus = spvnb.load({"whole": data, "cut": data[:100]})
    >>> print(*corpus.errors.iloc[0])
    cut 23 OpExecutionMode runs past the end: it has 3 words, 2 remain
    """
    return errors_frame(self._errors)


@Attribute
def remapping(self: Loaded) -> Remapping | None:
    """What `remap` did to give this: old and new ids, and what each pass removed.

    It is None for what did not come straight from `remap`.

    Examples
    --------
    >>> module = spvnb.examples()["teaching/for.frag.spv"]
    >>> module.remap().remapping.passes[["flag", "num_instructions", "size_bytes"]].head(2)
            flag  num_instructions  size_bytes
    0      STRIP                20         640
    1  DCE_FUNCS                 0           0
    """
    record: Remapping | None = self._kept.get("remapping")
    return record


def validate(
    self: Loaded, target_env: str | None = None, *, flags: str | Sequence[str] = ()
) -> pd.DataFrame:
    """Check each module against the specification, with `spirv-val`.

    Parameters
    ----------
    target_env : str, optional
        An environment whose rules are added, such as `"vulkan1.3"` or `"opencl2.0"`.
    flags : str or sequence of str, optional
        Flags that are passed on, such as `"--scalar-block-layout"`.

    Returns
    -------
    pandas.DataFrame
        One row per module: `module`, `valid`, `position` and `message`. `position` is the
        instruction at fault, where `spirv-val` names one.

    Raises
    ------
    SpirvError
        If `spirv-val` is not on PATH.

    Examples
    --------
    >>> corpus = spvnb.examples().select("teaching/layout_*")
    >>> corpus.validate("vulkan1.3")[["module", "valid"]]  # needs spirv-val
                                module  valid
    0  teaching/layout_scalar.comp.spv  False
    1  teaching/layout_std140.comp.spv   True
    2  teaching/layout_std430.comp.spv   True
    """
    from spvnb.text.validation import validation_table

    arguments = flags.split() if isinstance(flags, str) else list(flags)
    return validation_table(self._batches, target_env, arguments)


def explore_markov(
    self: Loaded, opcode: str | None = None, *, gap: int = 0, debug: bool = True
) -> MarkovExplorer:
    """Open a widget that shows what precedes and follows an opcode.

    Click a bar to move to its opcode.

    Parameters
    ----------
    opcode : str, optional
        The opcode to start at, such as `"OpLoad"`. By default it is the commonest.
    gap : int, default 0
        How many instructions are passed over on either side.
    debug : bool, default True
        Count the debug instructions. Without them, those on either side of one are neighbours.

    Returns
    -------
    MarkovExplorer
        Its `opcode` and `gap` are the selection, and `before` and `after` are the bars as tables.

    Examples
    --------
    >>> spvnb.examples().explore_markov("OpLoopMerge", debug=False).after
                    opcode  count     share  modules
    0             OpBranch     78  0.629032       58
    1  OpBranchConditional     46  0.370968       36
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
    """Describe each module by a row of numbers, ready for scikit-learn.

    Parameters
    ----------
    groups : str or sequence of str, default ("structure", "opcode")
        Any of `"structure"` (instructions, blocks, loops, depth, ...), `"opcode"` (with extended
        instructions by name), `"class"`, `"capability"` and `"stage"`.
    shares : bool, default False
        Give opcodes and classes as fractions of the module's instructions, in place of counts.
    debug : bool, default False
        Count debug information too: its instructions, and the types and constants that only
        they use.
    columns : iterable of str, optional
        Just these columns, in place of `groups`, with 0 for what a module lacks. So a test set gets
        those of its training set: `test.features(columns=train.features().columns)`.

    Returns
    -------
    pandas.DataFrame
        Finite `float32`, indexed by name. Columns are named like `opcode:OpLoad`.

    Examples
    --------
    >>> features = spvnb.examples().select("glsl*/pbr.frag.spv").features()
    >>> features[["structure:blocks", "opcode:OpLoad", "opcode:OpPhi"]]
                             structure:blocks  opcode:OpLoad  opcode:OpPhi
    module
    glsl-debug/pbr.frag.spv              13.0           94.0           0.0
    glsl-opt/pbr.frag.spv                 7.0           19.0           3.0
    glsl/pbr.frag.spv                    13.0           94.0           0.0
    """
    from spvnb.similarity import features as vectors

    wanted = None if columns is None else [columns] if isinstance(columns, str) else [*columns]
    chosen = vectors.checked_groups(groups) if wanted is None else vectors.groups_of(wanted)
    parts = self._reduce(partial(vectors.count_features, chosen, shares, debug), chained)
    return vectors.feature_frame(parts, chosen, wanted)


def similar(self: Modules[Any], module: str | OneModule, n: int | None = 10) -> pd.DataFrame:
    """Find the modules that are most like a given one.

    Similarity runs from 0 to 1: of the pairs of neighbouring instructions that either module has,
    the share that both have. Operands do not count, and neither does debug information, with the
    types and constants that only it uses. The order of declarations does, so a debug build can
    still fall short of 1.

    Parameters
    ----------
    module : str or Module
        The name of one of these modules, which is then left out; or a `Module` from anywhere.
    n : int or None, default 10
        How many modules to give, or None for all.

    Returns
    -------
    pandas.DataFrame
        `module`, `similarity` and `num_instructions`, the most similar first.

    Examples
    --------
    >>> spvnb.examples().similar("glsl/blur.frag.spv", n=3).round(2)
                         module  similarity  num_instructions
    0  glsl-debug/blur.frag.spv        0.82               277
    1    glsl-opt/blur.frag.spv        0.43                94
    2     glsl/resolve.frag.spv        0.41               139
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
    """Place the modules in two dimensions, by their mix of instructions.

    Returns
    -------
    SimilarityMap
        Its `points` has each module's place, and `plot()` draws them.

    Examples
    --------
    >>> spvnb.examples().similarity_map()
    <spvnb.SimilarityMap of 196 modules, 28% of the variance: see points and plot()>
    """
    from spvnb.api.results.similarity_map import SimilarityMap
    from spvnb.similarity.projection import project

    return SimilarityMap(project(features(self, "opcode", shares=True)), self)


def outliers(
    self: Modules[Any], n: int | None = 10, *, order: int = 1, debug: bool = True
) -> pd.DataFrame:
    """Find the modules that a Markov chain of all the other modules predicts worst.

    Parameters
    ----------
    n : int or None, default 10
        How many modules to give. None gives every one that has more than `order` instructions.
    order : int, default 1
        How many earlier opcodes a prediction looks at.
    debug : bool, default True
        Count the debug instructions. Without them, those on either side of one are neighbours.

    Returns
    -------
    pandas.DataFrame
        `module`, `surprise` (bits per instruction), `num_instructions`, `rarest` (the module's
        least likely step) and that step's `position`, which `show_hits` can show.

    Examples
    --------
    >>> spvnb.examples().outliers(3)[["module", "surprise", "position"]].round(1)
                           module  surprise  position
    0  glsl-opt/raymarch.frag.spv       4.2       112
    1   slang/fullscreen.vert.spv       3.7        37
    2     opencl-opt/sobel.cl.spv       3.3       112
    """
    from spvnb.similarity.nearest import greatest
    from spvnb.similarity.outliers import model_of, surprises

    check_count("n", 0 if n is None else n, 0)
    model = model_of(markov(self, order, debug=debug)._chain)
    table = self._reduce(partial(surprises, model), concat_frames)
    return greatest(table, "surprise", n)


def families(self: Modules[Any], threshold: float = 0.8) -> pd.Series[int]:
    """Sort the modules into families of near-duplicates, such as the permutations of one shader.

    Not all pairs are compared, so a link may be missed, but none is false.

    Parameters
    ----------
    threshold : float, default 0.8
        Above 0 and up to 1. Two modules are linked if both have this share of the instructions
        that either has, whatever their ids, names and order. A family is all that links connect.

    Returns
    -------
    pandas.Series
        Each module's `family` as a number, indexed by name. Families are numbered from 0, the
        largest first, and a module that is like no other has its own.

    See Also
    --------
    variants : Tells what differs within a family.

    Examples
    --------
    >>> corpus = spvnb.examples()
    >>> family = corpus.families()
    >>> corpus.select(family == 0).modules[["num_instructions"]]
                             num_instructions
    module
    glsl-opt/pbr.frag.spv                 293
    hlsl-debug/pbr.frag.spv               374
    hlsl-opt/pbr.frag.spv                 307
    hlsl/pbr.frag.spv                     330
    """
    from spvnb.similarity.families import families
    from spvnb.similarity.shingles import bags_of

    if not isinstance(threshold, Real) or not 0 < float(threshold) <= 1:
        raise SpirvError(f"threshold must be above 0 and at most 1, not {threshold!r}")
    return families(self._reduce(bags_of, chained), float(threshold))


def variants(self: Modules[Any]) -> Variants:
    """Tell what differs between these modules, which are meant to be one of `families`.

    Returns
    -------
    Variants
        A view of which resources, constants, opcodes and more come and go together, and in which
        modules. Its `table` and `members` have the same as DataFrames.

    Examples
    --------
    >>> game = spvnb.load("corpora/game.foz")
    >>> variants = game.select(game.families(0.6) == 0).variants()
    >>> variants.table.query("kind == 'resource'")[["option", "name", "modules"]]
       option                                         name  modules
    0       0  normalMap (sampled_image, set 1, binding 2)        4
    1       0             worldTangent (input, location 2)        4
    7       1  shadowMap (sampled_image, set 1, binding 3)        4
    """
    from spvnb.api.results.variants import Variants
    from spvnb.similarity.holdings import gather
    from spvnb.similarity.variants import count_traits, differences

    return Variants(differences(gather(self._reduce(count_traits, chained))))
