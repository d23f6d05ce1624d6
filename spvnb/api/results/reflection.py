"""`Reflection` and `CorpusReflection`: the results of `reflect()`."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from spvnb.analysis.reflect.dtypes import block_dtype
from spvnb.analysis.reflect.entries import choose_entries
from spvnb.analysis.reflect.objects import ReflectedModule, ResourceKey, as_objects, or_raise
from spvnb.analysis.reflect.reflected import Reflected, reflect, reflect_all
from spvnb.analysis.reflect.tables import TABLES, spec_constants_frame
from spvnb.binary.batch import Batch
from spvnb.binary.row_tables import records
from spvnb.binary.texts import table_of
from spvnb.io.loading.contents import LoadError, errors_frame
from spvnb.ir.constants import Specialization, specialized
from spvnb.support.errors import SpirvError, warn_of_refusals
from spvnb.support.pandas_compat import lazy_copy
from spvnb.support.parallel import map_threads
from spvnb.views.core.saving import Savable


class _Tables(Savable):
    def __init__(self, parts: Sequence[Reflected]) -> None:
        self._parts = parts
        self._built: dict[str, pd.DataFrame] = {}

    def _table(self, name: str) -> pd.DataFrame:
        if name not in self._built:
            parts = map_threads(TABLES[name], self._parts, f"Building {name}")
            self._built[name] = table_of(*parts)
        return lazy_copy(self._built[name])

    @property
    def entry_points(self) -> pd.DataFrame:
        """One row per entry point: its modes, workgroup size and shared memory."""
        return self._table("entry_points")

    @property
    def resources(self) -> pd.DataFrame:
        """One row per entry point and variable: its kind, binding, size and whether it is used.

        Examples
        --------
        >>> reflection = spvnb.examples()["glsl/reduce.comp.spv"].reflect()
        >>> reflection.resources[["name", "kind", "set", "binding"]].dropna()
             name            kind  set  binding
        5  source  storage_buffer    0        0
        6  result  storage_buffer    0        1
        """
        return self._table("resources")

    @property
    def members(self) -> pd.DataFrame:
        """One row per entry point and member of a block, nested ones after their parent.

        Examples
        --------
        >>> reflection = spvnb.examples()["teaching/layout_std140.comp.spv"].reflect()
        >>> reflection.members[["path", "type", "offset", "size_bytes"]].head(4)
                        path       type  offset  size_bytes
        0           particle   Particle       0         148
        1      particle.mass        f32       0           4
        2  particle.position  vec3<f32>      16          12
        3        particle.uv  vec2<f32>      32           8
        """
        return self._table("members")

    @property
    def spec_constants(self) -> pd.DataFrame:
        """One row per constant that has a SpecId, with its default and the value in force.

        Examples
        --------
        >>> module = spvnb.examples()["teaching/spec_constants.comp.spv"]
        >>> table = module.reflect(specialize={"COUNT": 8}).spec_constants
        >>> table[["spec_id", "name", "default", "value"]].dropna()
           spec_id    name  default  value
        0        1   COUNT      4.0    8.0
        1        2   SCALE      0.5    0.5
        2        3  NEGATE      0.0    0.0
        """
        return self._table("spec_constants")

    @property
    def active_ranges(self) -> pd.DataFrame:
        """One row per part of a buffer that an entry point may read or write, with its bytes."""
        return self._table("active_ranges")

    @property
    def references(self) -> pd.DataFrame:
        """One row per entry point and member of a type that buffer references point to."""
        return self._table("references")

    @property
    def sampler_pairs(self) -> pd.DataFrame:
        """One row per entry point, `image` and `sampler` that meet, with `depth_compare`."""
        return self._table("sampler_pairs")

    def to_dict(self) -> dict[str, list[dict[str, Any]]]:
        """Turn every table into plain Python values, ready for `json.dumps`.

        Returns
        -------
        dict
            By the name of each table, a list with a dict for each row.

        Examples
        --------
        >>> reflection = spvnb.examples()["glsl/reduce.comp.spv"].reflect()
        >>> entry_point = reflection.to_dict()["entry_points"][0]
        >>> entry_point["stage"], entry_point["workgroup_x"], entry_point["shared_bytes"]
        ('GLCompute', 256, 1024)
        """
        return {name: records(self._table(name)) for name in TABLES}


class Reflection(_Tables):
    """What one module asks of the application, from `module.reflect()`.

    End a cell with it for an overview. Its tables, such as `resources` and `members`, are
    DataFrames, and `dtype` lays out a buffer for NumPy.
    """

    def __init__(
        self,
        batch: Batch,
        entry_point: str | None,
        specialize: Specialization | None,
        stage: str | None,
    ) -> None:
        self._arguments = batch, entry_point, dict((specialize or {}).items()), stage
        chosen = specialized(batch, specialize) if specialize else batch
        super().__init__([or_raise(reflect(chosen, choose_entries(chosen, entry_point, stage)))])
        if specialize:
            self._built["spec_constants"] = table_of(spec_constants_frame(chosen, defaults=batch))

    @cached_property
    def _module(self) -> ReflectedModule:
        return as_objects(self._parts[0])

    def __reduce__(self) -> tuple[Any, ...]:
        return Reflection, self._arguments

    def dtype(self, buffer: ResourceKey, *, length: int | None = None) -> np.dtype[Any]:
        """Make a NumPy dtype with the offsets and strides of a buffer or push constant block.

        Fill `np.zeros((), dtype)`, or read with `np.frombuffer`.

        Where a stride leaves a gap after an element that is not a struct, each element is a struct
        with the one field `value`. A matrix is in memory order: its columns come first, or its rows
        if it is RowMajor.

        Parameters
        ----------
        buffer : str, int or (set, binding)
            Its name, its block's name, its id, or its set and binding; or the `name` or `id` of one
            of `references`.
        length : int, optional
            The number of elements in its runtime array, if it has one.

        Returns
        -------
        numpy.dtype
            A structured dtype, with a field for each member.

        Examples
        --------
        >>> import numpy as np
        >>> reflection = spvnb.examples()["glsl/reduce.comp.spv"].reflect()
        >>> source = np.zeros((), reflection.dtype("source", length=3))
        >>> source["values"] = [1, 2, 3]
        >>> source.tobytes().hex(" ", 4)
        '0000803f 00000040 00004040'
        """
        resource = self._module.find(buffer, references=True)
        try:
            return block_dtype(resource, length)
        except SpirvError as error:
            cause = f"{resource.label} has no dtype: {error.cause}"
            raise SpirvError(cause, source=self._module.name) from None

    def __repr__(self) -> str:
        from spvnb.views.pages.reflection_text import reflection_text

        return reflection_text(self._module.name, self, limit=40)

    def _repr_html_(self) -> str:
        from spvnb.views.pages.reflection import reflection_html

        return reflection_html(self._module, self)


class CorpusReflection(_Tables):
    """The tables of `Reflection` for every module of a corpus, from `corpus.reflect()`.

    Examples
    --------
    >>> reflection = spvnb.examples().select("glsl/*").reflect()
    >>> reflection.entry_points.stage.value_counts().head(3).to_dict()
    {'Fragment': 15, 'GLCompute': 13, 'Vertex': 6}
    """

    def __init__(self, batches: Sequence[Batch]) -> None:
        super().__init__(map_threads(reflect_all, batches, "Reflecting"))
        self._refused = [
            (part.batch.names[at], each) for part in self._parts for at, each in part.errors.items()
        ]
        self._num_modules = sum(map(len, batches)) - len(self._refused)

    @property
    def errors(self) -> pd.DataFrame:
        """One row per module that could not be reflected: `module`, `offset` and `message`."""
        return errors_frame(LoadError.of(*each) for each in self._refused)

    def __repr__(self) -> str:
        from spvnb.views.pages.reflection_corpus import corpus_text

        return corpus_text(self._num_modules, self, self.errors)

    def _repr_html_(self) -> str:
        from spvnb.views.pages.reflection_corpus import corpus_html

        return corpus_html(self._num_modules, self, self.errors)


def reflect_corpus(batches: Sequence[Batch]) -> CorpusReflection:
    reflection = CorpusReflection(batches)
    refused = [error for _, error in reflection._refused]
    warn_of_refusals(refused, sum(map(len, batches)), "reflected (see reflect().errors)")
    return reflection
