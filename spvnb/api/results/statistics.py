"""`corpus.stats`: the statistics, each a plain DataFrame."""

from collections.abc import Callable, Iterable, Sequence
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
from spvnb.support.errors import NotFoundError, hint_at
from spvnb.views.core.saving import Savable

By = str | Sequence[str] | None


def by_columns(by: By) -> list[str]:
    given: object = () if by is None else [by] if isinstance(by, str) else by
    if isinstance(given, pd.Series) or not isinstance(given, Iterable):
        cause = f"columns are given by name, not as a {type(by).__name__}"
        raise TypeError(f"{cause}; assign() makes a column of your own labels")
    return list(dict.fromkeys(given))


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
    """What `corpus.stats` gives: counts of opcodes, constants, capabilities and more.

    A module and a scan have `stats` too. Nothing is counted across the boundary between two
    modules.

    Each method gives a DataFrame of its key columns, then `count`, `share` (of the counts in its
    group), `modules` (how many hold it) and `module_share`, with the commonest row first. `by`
    names columns of `modules` to group by, or "module" for each module alone. A statistic with an
    `opcode` also takes "opclass", the class of that opcode.

    Every method also takes these.

    - `ci`: a level from 0.5 to 0.999, such as 0.95. It adds `share_low`, `share_high`,
      `module_share_low` and `module_share_high`, by resampling modules. They are null for a group
      of one cluster.
    - `cluster`: whatever `Corpus.groupby` takes, such as a column of `modules`, "fingerprint" or a
      Series by name. Modules with one label are resampled together. It needs `ci`.
    - `weights`: how much each module counts in both shares, given in the same ways. The counts stay
      as they are.
    - `average`: "pooled", the default, takes `share` of all the counts, so large modules count for
      more. "modules" takes the mean of the modules' own shares.
    - `seed`: of the resampling. It is 0 unless given, and None differs on each call.

    Examples
    --------
    >>> corpus = spvnb.examples()
    >>> table = corpus.stats.opcodes(ci=0.95, cluster=corpus.families(), average="modules")
    >>> table[["opcode", "share", "share_low", "share_high"]].head(3).round(2)
           opcode  share  share_low  share_high
    0      OpName   0.09       0.08        0.10
    1      OpLoad   0.07       0.07        0.08
    2  OpDecorate   0.07       0.07        0.08
    """

    _offered: tuple[str, ...]

    def __init__(self, modules: Modules[Any]) -> None:
        self._modules = modules

    def versions(self, *, by: By = None, **sampling: Unpack[SamplingOptions]) -> pd.DataFrame:
        """Count modules by their version of SPIR-V.

        Parameters
        ----------
        by : str or list of str, optional
            Columns of `modules` to group by, or "module" for each module alone.
        **sampling : dict
            `ci=0.95` adds intervals to the shares, resampling together the modules of one
            `cluster`, from `seed`. `weights` says how much each module counts, and
            `average="modules"` takes the mean of the modules' own shares. `Statistics` has the
            details.

        Returns
        -------
        pandas.DataFrame
            One row per `version`, with `count`, `share`, `modules` and `module_share`, the
            commonest first.

        Examples
        --------
        >>> spvnb.examples().stats.versions().head(3).round(2)
          version  count  share  modules  module_share
        0     1.0    104   0.53      104          0.53
        1     1.3     41   0.21       41          0.21
        2     1.5     22   0.11       22          0.11
        """
        return self._tabulate(headers.Versions(), by, sampling)

    def generators(self, *, by: By = None, **sampling: Unpack[SamplingOptions]) -> pd.DataFrame:
        """Count modules by the tool that made them, and its version.

        Parameters
        ----------
        by : str or list of str, optional
            Columns of `modules` to group by, or "module" for each module alone.
        **sampling : dict
            `ci=0.95` adds intervals to the shares, resampling together the modules of one
            `cluster`, from `seed`. `weights` says how much each module counts, and
            `average="modules"` takes the mean of the modules' own shares. `Statistics` has the
            details.

        Returns
        -------
        pandas.DataFrame
            One row per `generator` and `generator_version`, with `count`, `share`, `modules` and
            `module_share`, the commonest first.

        Examples
        --------
        >>> spvnb.examples().stats.generators()[["generator", "count"]].head(3)
                                     generator  count
        0  Khronos Glslang Reference Front End    166
        1       Khronos LLVM/SPIR-V Translator     16
        2               Khronos Slang Compiler     14
        """
        return self._tabulate(headers.Generators(), by, sampling)

    def capabilities(self, *, by: By = None, **sampling: Unpack[SamplingOptions]) -> pd.DataFrame:
        """Count the capabilities that modules declare.

        Parameters
        ----------
        by : str or list of str, optional
            Columns of `modules` to group by, or "module" for each module alone.
        **sampling : dict
            `ci=0.95` adds intervals to the shares, resampling together the modules of one
            `cluster`, from `seed`. `weights` says how much each module counts, and
            `average="modules"` takes the mean of the modules' own shares. `Statistics` has the
            details.

        Returns
        -------
        pandas.DataFrame
            One row per `capability`, with `count`, `share`, `modules` and `module_share`, the
            commonest first.

        Examples
        --------
        >>> spvnb.examples().stats.capabilities().head(3).round(2)
           capability  count  share  modules  module_share
        0      Shader    153   0.44      153          0.78
        1  ImageQuery     26   0.07       26          0.13
        2       Int64     20   0.06       20          0.10
        """
        return self._tabulate(headers.Capabilities(), by, sampling)

    def extensions(self, *, by: By = None, **sampling: Unpack[SamplingOptions]) -> pd.DataFrame:
        """Count the extensions that modules declare.

        Parameters
        ----------
        by : str or list of str, optional
            Columns of `modules` to group by, or "module" for each module alone.
        **sampling : dict
            `ci=0.95` adds intervals to the shares, resampling together the modules of one
            `cluster`, from `seed`. `weights` says how much each module counts, and
            `average="modules"` takes the mean of the modules' own shares. `Statistics` has the
            details.

        Returns
        -------
        pandas.DataFrame
            One row per `extension`, with `count`, `share`, `modules` and `module_share`, the
            commonest first.

        Examples
        --------
        >>> spvnb.examples().stats.extensions()[["extension", "modules"]].head(3)
                                      extension  modules
        0                   SPV_KHR_ray_tracing       13
        1             SPV_KHR_non_semantic_info        9
        2  SPV_KHR_storage_buffer_storage_class        6
        """
        return self._tabulate(headers.Extensions(), by, sampling)

    def requirements(self, *, by: By = None, **sampling: Unpack[SamplingOptions]) -> pd.DataFrame:
        """Count versions, capabilities and extensions, with what each needs of a Vulkan device.

        Parameters
        ----------
        by : str or list of str, optional
            Columns of `modules` to group by, or "module" for each module alone.
        **sampling : dict
            `ci=0.95` adds intervals to the shares, resampling together the modules of one
            `cluster`, from `seed`. `weights` says how much each module counts, and
            `average="modules"` takes the mean of the modules' own shares. `Statistics` has the
            details.

        Returns
        -------
        pandas.DataFrame
            One row per `kind` and `name`, with what it `needs`, `count`, `share`, `modules` and
            `module_share`, the commonest first.

        Examples
        --------
        >>> table = spvnb.examples().stats.requirements()
        >>> table.query("name == 'Geometry'")[["kind", "name", "needs", "modules"]]
                  kind      name           needs  modules
        15  capability  Geometry  geometryShader        7
        """
        return self._tabulate(Requirements(), by, sampling)

    def opcodes(
        self,
        *,
        by: By = None,
        debug: bool = True,
        extended: bool = False,
        **sampling: Unpack[SamplingOptions],
    ) -> pd.DataFrame:
        """Count instructions by opcode, with the words that they take.

        Parameters
        ----------
        by : str or list of str, optional
            Columns of `modules` to group by, or "module" for each module alone. "opclass" groups by
            the class of `opcode`, such as `Memory`. "type" groups by the result's type; your own
            column of that name is "modules.type".
        debug : bool, default True
            Whether debug instructions count, such as `OpName` and `OpLine`.
        extended : bool, default False
            Split `OpExtInst` into opcodes such as `OpExtInst Sqrt`.
        **sampling : dict
            `ci=0.95` adds intervals to the shares, resampling together the modules of one
            `cluster`, from `seed`. `weights` says how much each module counts, and
            `average="modules"` takes the mean of the modules' own shares. `Statistics` has the
            details.

        Returns
        -------
        pandas.DataFrame
            One row per `opcode`, with its `words`, `count`, `share`, `modules` and `module_share`,
            the commonest first.

        Examples
        --------
        >>> stats = spvnb.examples().stats
        >>> stats.opcodes(debug=False).head(3).round(2)
               opcode  count  share  modules  module_share  words
        0      OpLoad   2717   0.10      194          0.99  11550
        1  OpDecorate   2201   0.08      194          0.99   8646
        2  OpConstant   1890   0.07      194          0.99   7618
        >>> stats.opcodes(by="language")[["language", "opcode", "count"]].head(3)
          language      opcode  count
        0     GLSL      OpLoad   1680
        1     GLSL      OpName   1483
        2     GLSL  OpDecorate   1175
        """
        columns = by_columns(by)
        by_type = means_result_type(columns, self._modules._own_columns)
        statistic = instructions.Opcodes(by_type=by_type, debug=debug, extended=extended)
        return self._of_opcodes(statistic, [name for name in columns if name != "type"], sampling)

    def arities(
        self, *, by: By = None, debug: bool = True, **sampling: Unpack[SamplingOptions]
    ) -> pd.DataFrame:
        """Count instructions by opcode and number of operands.

        Parameters
        ----------
        by : str or list of str, optional
            Columns of `modules` to group by, or "module" for each module alone. "opclass" groups by
            the class of `opcode`, such as `Memory`.
        debug : bool, default True
            Whether debug instructions count, such as `OpName` and `OpLine`.
        **sampling : dict
            `ci=0.95` adds intervals to the shares, resampling together the modules of one
            `cluster`, from `seed`. `weights` says how much each module counts, and
            `average="modules"` takes the mean of the modules' own shares. `Statistics` has the
            details.

        Returns
        -------
        pandas.DataFrame
            One row per `opcode` and `num_operands`, with `count`, `share`, `modules` and
            `module_share`, the commonest first.

        Examples
        --------
        >>> table = spvnb.examples().stats.arities()
        >>> table.query("opcode == 'OpAccessChain'")[["num_operands", "count"]].head(3)
            num_operands  count
        10             4    974
        33             5    208
        63             6     73
        """
        return self._of_opcodes(instructions.Arities(debug), by, sampling)

    def transitions(
        self,
        gap: int = 0,
        *,
        by: By = None,
        debug: bool = True,
        **sampling: Unpack[SamplingOptions],
    ) -> pd.DataFrame:
        """Count which opcode follows which.

        Parameters
        ----------
        gap : int, default 0
            How many instructions are passed over between each opcode and the next.
        by : str or list of str, optional
            Columns of `modules` to group by, or "module" for each module alone. "opclass" groups by
            the class of `opcode`, such as `Memory`.
        debug : bool, default True
            Whether debug instructions count, such as `OpName` and `OpLine`. Without them, those on
            either side become neighbours.
        **sampling : dict
            `ci=0.95` adds intervals to the shares, resampling together the modules of one
            `cluster`, from `seed`. `weights` says how much each module counts, and
            `average="modules"` takes the mean of the modules' own shares. `Statistics` has the
            details.

        Returns
        -------
        pandas.DataFrame
            One row per `opcode` and `next_opcode`, with `count`, `share`, `modules` and
            `module_share`, the commonest first. `share` is among the pairs with the same `opcode`,
            so it is the chance of `next_opcode`.

        Examples
        --------
        >>> spvnb.examples().stats.transitions(debug=False).head(3).round(2)
                     opcode       next_opcode  count  share  modules  module_share
        0        OpDecorate        OpDecorate   1691   0.77      192          0.98
        1     OpAccessChain            OpLoad    991   0.79      150          0.77
        2  OpMemberDecorate  OpMemberDecorate    881   0.73      132          0.67
        """
        return self._of_opcodes(instructions.Transitions(gap=gap, debug=debug), by, sampling)

    def arity_transitions(
        self, *, by: By = None, debug: bool = True, **sampling: Unpack[SamplingOptions]
    ) -> pd.DataFrame:
        """Count which opcode follows which, and with how many operands.

        Parameters
        ----------
        by : str or list of str, optional
            Columns of `modules` to group by, or "module" for each module alone. "opclass" groups by
            the class of `opcode`, such as `Memory`.
        debug : bool, default True
            Whether debug instructions count, such as `OpName` and `OpLine`. Without them, those on
            either side become neighbours.
        **sampling : dict
            `ci=0.95` adds intervals to the shares, resampling together the modules of one
            `cluster`, from `seed`. `weights` says how much each module counts, and
            `average="modules"` takes the mean of the modules' own shares. `Statistics` has the
            details.

        Returns
        -------
        pandas.DataFrame
            One row per `opcode`, `next_opcode` and `next_num_operands`, with `count`, `share`,
            `modules` and `module_share`, the commonest first.

        Examples
        --------
        >>> table = spvnb.examples().stats.arity_transitions(debug=False)
        >>> table[["opcode", "next_opcode", "next_num_operands", "count"]].head(3)
                  opcode next_opcode  next_num_operands  count
        0     OpDecorate  OpDecorate                  3   1286
        1  OpAccessChain      OpLoad                  3    964
        2     OpConstant  OpConstant                  3    826
        """
        return self._of_opcodes(instructions.ArityTransitions(debug), by, sampling)

    def constants(self, *, by: By = None, **sampling: Unpack[SamplingOptions]) -> pd.DataFrame:
        """Count the numbers that `OpConstant` declares, by type and bits.

        Since the bits tell them apart, 0.0 and -0.0 are two rows.

        Parameters
        ----------
        by : str or list of str, optional
            Columns of `modules` to group by, or "module" for each module alone.
        **sampling : dict
            `ci=0.95` adds intervals to the shares, resampling together the modules of one
            `cluster`, from `seed`. `weights` says how much each module counts, and
            `average="modules"` takes the mean of the modules' own shares. `Statistics` has the
            details.

        Returns
        -------
        pandas.DataFrame
            One row per `type` and `bits`, with the `value` as a float and as exact `text`, `count`,
            `share`, `modules` and `module_share`, the commonest first.

        Examples
        --------
        >>> table = spvnb.examples().stats.constants()
        >>> table.query("type == 'f32'")[["type", "text", "count"]].head(3)
           type text  count
        3   f32  0.0    117
        5   f32  1.0    103
        10  f32  0.5     36
        """
        return self._tabulate(operands.Constants(), by, sampling)

    def enums(self, *, by: By = None, **sampling: Unpack[SamplingOptions]) -> pd.DataFrame:
        """Count the operands that are names, such as storage classes and decorations.

        Every enumerated kind counts, and a mask counts bit by bit.

        Parameters
        ----------
        by : str or list of str, optional
            Columns of `modules` to group by, or "module" for each module alone.
        **sampling : dict
            `ci=0.95` adds intervals to the shares, resampling together the modules of one
            `cluster`, from `seed`. `weights` says how much each module counts, and
            `average="modules"` takes the mean of the modules' own shares. `Statistics` has the
            details.

        Returns
        -------
        pandas.DataFrame
            One row per `kind` and `value`, with `count`, `share`, `modules` and `module_share`, the
            commonest first.

        Examples
        --------
        >>> spvnb.examples().stats.enums()[["kind", "value", "count"]].head(3)
                   kind     value  count
        0  StorageClass  Function    801
        1    Decoration    Offset    795
        2  StorageClass     Input    760
        """
        return self._tabulate(operands.Enums(), by, sampling)

    def strings(self, *, by: By = None, **sampling: Unpack[SamplingOptions]) -> pd.DataFrame:
        """Count string operands, by the opcode that holds them.

        Parameters
        ----------
        by : str or list of str, optional
            Columns of `modules` to group by, or "module" for each module alone. "opclass" groups by
            the class of `opcode`, such as `Memory`.
        **sampling : dict
            `ci=0.95` adds intervals to the shares, resampling together the modules of one
            `cluster`, from `seed`. `weights` says how much each module counts, and
            `average="modules"` takes the mean of the modules' own shares. `Statistics` has the
            details.

        Returns
        -------
        pandas.DataFrame
            One row per `opcode` and `string`, with `count`, `share`, `modules` and `module_share`,
            the commonest first.

        Examples
        --------
        >>> spvnb.examples().stats.strings()[["opcode", "string", "count"]].head(3)
                    opcode        string  count
        0     OpEntryPoint          main    180
        1           OpName          main    180
        2  OpExtInstImport  GLSL.std.450    177
        """
        return self._of_opcodes(operands.Strings(), by, sampling)

    def slot_words(self, *, by: By = None, **sampling: Unpack[SamplingOptions]) -> pd.DataFrame:
        """Count the one-word operands that are not ids, by opcode and slot.

        A *slot* is an operand's place in its instruction, from 0. The result's type and id count as
        operands.

        Parameters
        ----------
        by : str or list of str, optional
            Columns of `modules` to group by, or "module" for each module alone. "opclass" groups by
            the class of `opcode`, such as `Memory`.
        **sampling : dict
            `ci=0.95` adds intervals to the shares, resampling together the modules of one
            `cluster`, from `seed`. `weights` says how much each module counts, and
            `average="modules"` takes the mean of the modules' own shares. `Statistics` has the
            details.

        Returns
        -------
        pandas.DataFrame
            One row per `opcode`, `slot` and `word`, with `count`, `share`, `modules` and
            `module_share`, the commonest first.

        Examples
        --------
        >>> table = spvnb.examples().stats.slot_words()
        >>> table.query("opcode == 'OpTypeVector'")[["opcode", "slot", "word", "count"]]
                  opcode  slot  word  count
        29  OpTypeVector     2     3    210
        44  OpTypeVector     2     2    160
        50  OpTypeVector     2     4    137
        """
        return self._of_opcodes(operands.SlotWords(), by, sampling)

    def id_descriptors(self, *, by: By = None, **sampling: Unpack[SamplingOptions]) -> pd.DataFrame:
        """Count id operands by descriptor, the hash that `spirv-stats` gives a definition.

        A descriptor names what an id is without its number, so it is the same in every module. It
        collides easily.

        Parameters
        ----------
        by : str or list of str, optional
            Columns of `modules` to group by, or "module" for each module alone.
        **sampling : dict
            `ci=0.95` adds intervals to the shares, resampling together the modules of one
            `cluster`, from `seed`. `weights` says how much each module counts, and
            `average="modules"` takes the mean of the modules' own shares. `Statistics` has the
            details.

        Returns
        -------
        pandas.DataFrame
            One row per `descriptor`, with a `label` that describes the first instruction that had
            it, `count`, `share`, `modules` and `module_share`, the commonest first.

        Examples
        --------
        >>> spvnb.examples().stats.id_descriptors()[["descriptor", "label", "count"]].head(3)
           descriptor                   label  count
        0  1951208733         OpTypeFloat f32   3998
        1  2430404313           OpTypeInt u32   2558
        2   679771963  OpTypeVector vec3<f32>   2112
        """
        return self._tabulate(descriptors.IdDescriptors(), by, sampling)

    def slot_descriptors(
        self, *, by: By = None, **sampling: Unpack[SamplingOptions]
    ) -> pd.DataFrame:
        """Count id operands by opcode, slot and descriptor.

        A *slot* is an operand's place in its instruction, from 0. The result's type and id count as
        operands. The descriptors are those of `id_descriptors`.

        Parameters
        ----------
        by : str or list of str, optional
            Columns of `modules` to group by, or "module" for each module alone. "opclass" groups by
            the class of `opcode`, such as `Memory`.
        **sampling : dict
            `ci=0.95` adds intervals to the shares, resampling together the modules of one
            `cluster`, from `seed`. `weights` says how much each module counts, and
            `average="modules"` takes the mean of the modules' own shares. `Statistics` has the
            details.

        Returns
        -------
        pandas.DataFrame
            One row per `opcode`, `slot` and `descriptor`, with `count`, `share`, `modules` and
            `module_share`, the commonest first.

        Examples
        --------
        >>> table = spvnb.examples().stats.slot_descriptors()
        >>> table[["opcode", "slot", "descriptor", "count"]].head(3)
               opcode  slot  descriptor  count
        0     OpLabel     0  1036475267   1392
        1  OpConstant     0  2430404313    721
        2   OpExtInst     0  3056042030    683
        """
        return self._of_opcodes(descriptors.SlotDescriptors(), by, sampling)

    def ext_instructions(
        self, *, by: By = None, debug: bool = True, **sampling: Unpack[SamplingOptions]
    ) -> pd.DataFrame:
        """Count extended instructions, such as `Sqrt`, by set and name.

        Parameters
        ----------
        by : str or list of str, optional
            Columns of `modules` to group by, or "module" for each module alone.
        debug : bool, default True
            Whether the sets of debug information count.
        **sampling : dict
            `ci=0.95` adds intervals to the shares, resampling together the modules of one
            `cluster`, from `seed`. `weights` says how much each module counts, and
            `average="modules"` takes the mean of the modules' own shares. `Statistics` has the
            details.

        Returns
        -------
        pandas.DataFrame
            One row per `set` and `instruction`, with `count`, `share`, `modules` and
            `module_share`, the commonest first.

        Examples
        --------
        >>> spvnb.examples().stats.ext_instructions(debug=False).head(3).round(2)
                    set instruction  count  share  modules  module_share
        0  GLSL.std.450   Normalize     99   0.18       52          0.27
        1  GLSL.std.450        FMax     62   0.11       29          0.15
        2  GLSL.std.450        FMix     46   0.08       28          0.14
        """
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
        """Count runs of `n` instructions in functions, each spelt as a pattern for `search`.

        Parameters
        ----------
        n : int, default 3
            How many instructions make a run, from 1 to 64. Runs overlap.
        by : str or list of str, optional
            Columns of `modules` to group by, or "module" for each module alone.
        debug : bool, default False
            Whether debug instructions count, such as `OpName` and `OpLine`.
        declarations : bool, default False
            Whether what precedes the functions counts too.
        **sampling : dict
            `ci=0.95` adds intervals to the shares, resampling together the modules of one
            `cluster`, from `seed`. `weights` says how much each module counts, and
            `average="modules"` takes the mean of the modules' own shares. `Statistics` has the
            details.

        Returns
        -------
        pandas.DataFrame
            One row per `ngram`, with `count`, `share`, `modules` and `module_share`, the commonest
            first.

        Examples
        --------
        >>> spvnb.examples().stats.ngrams(3)[["ngram", "count"]].head(3)
                                      ngram  count
        0       OpLoad OpAccessChain OpLoad    357
        1  OpVariable OpVariable OpVariable    314
        2          OpStore OpBranch OpLabel    300
        """
        return self._tabulate(idioms.Ngrams(n, debug, declarations), by, sampling)

    def producers(
        self, *, by: By = None, declarations: bool = False, **sampling: Unpack[SamplingOptions]
    ) -> pd.DataFrame:
        """Count uses of values, by the instruction that made each and the one that consumes it.

        Parameters
        ----------
        by : str or list of str, optional
            Columns of `modules` to group by, or "module" for each module alone.
        declarations : bool, default False
            Whether the uses of constants and global variables count too.
        **sampling : dict
            `ci=0.95` adds intervals to the shares, resampling together the modules of one
            `cluster`, from `seed`. `weights` says how much each module counts, and
            `average="modules"` takes the mean of the modules' own shares. `Statistics` has the
            details.

        Returns
        -------
        pandas.DataFrame
            One row per `producer` and `consumer`, with `count`, `share`, `modules` and
            `module_share`, the commonest first.

        Examples
        --------
        >>> table = spvnb.examples().stats.producers()
        >>> table.query("producer == 'OpFMul'")[["producer", "consumer", "count"]].head(3)
           producer              consumer  count
        21   OpFMul  OpCompositeConstruct     97
        34   OpFMul                OpFMul     66
        43   OpFMul                OpFAdd     54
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
        if not isinstance(name, str):
            raise TypeError("a statistic is given by its name, such as 'capabilities'")
        if name not in STATISTICS:
            hint = hint_at(name, self._offered)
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
