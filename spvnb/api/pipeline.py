"""`spvnb.pipeline`: what several stages need between them."""

from typing import TYPE_CHECKING

import pandas as pd

from spvnb.analysis.reflect.pipeline import pipeline_tables
from spvnb.api.base import Modules
from spvnb.api.corpus import Corpus
from spvnb.api.module import Module
from spvnb.api.results.reflection import Reflection
from spvnb.support.errors import SpirvError
from spvnb.support.pandas_compat import lazy_copy
from spvnb.views.core.saving import Savable

if TYPE_CHECKING:
    from spvnb.analysis.reflect.objects import ReflectedModule


class Pipeline(Savable):
    """The merged layout of a pipeline's stages, and their disagreements, from `spvnb.pipeline`."""

    def __init__(self, tables: dict[str, pd.DataFrame]) -> None:
        self._tables = tables

    @property
    def stages(self) -> pd.DataFrame:
        """One row per entry point, in the order in which they run."""
        return lazy_copy(self._tables["stages"])

    @property
    def bindings(self) -> pd.DataFrame:
        """The descriptor set layouts: one row per set and binding.

        Examples
        --------
        >>> corpus = spvnb.examples()
        >>> pipeline = spvnb.pipeline(corpus["glsl/pbr.vert.spv"], corpus["glsl/pbr.frag.spv"])
        >>> pipeline.bindings[["set", "binding", "descriptor_type", "stages"]].head(3)
           set  binding         descriptor_type           stages
        0    0        0          UNIFORM_BUFFER  Vertex+Fragment
        1    0        1  COMBINED_IMAGE_SAMPLER         Fragment
        2    1        0  COMBINED_IMAGE_SAMPLER         Fragment
        """
        return lazy_copy(self._tables["bindings"])

    @property
    def push_constants(self) -> pd.DataFrame:
        """One row per push constant range; stages with the same range share a row."""
        return lazy_copy(self._tables["push_constants"])

    @property
    def interface(self) -> pd.DataFrame:
        """One row per scalar or vector between a stage and the next, with its `status`.

        Examples
        --------
        >>> corpus = spvnb.examples()
        >>> pipeline = spvnb.pipeline(corpus["glsl/pbr.vert.spv"], corpus["glsl/pbr.frag.spv"])
        >>> pipeline.interface[["location", "output", "input", "status"]].head(3)
           location         output          input status
        0         0  worldPosition  worldPosition     ok
        1         1    worldNormal    worldNormal     ok
        2         2   worldTangent   worldTangent     ok
        """
        return lazy_copy(self._tables["interface"])

    @property
    def problems(self) -> pd.DataFrame:
        """One row per conflict or mismatch, errors first, then warnings and notes.

        Examples
        --------
        >>> corpus = spvnb.examples()
        >>> stages = corpus["teaching/triangle.vert.spv"], corpus["teaching/for.frag.spv"]
        >>> spvnb.pipeline(*stages).problems[["severity", "kind"]]
          severity           kind
        0    error  type_mismatch
        """
        return lazy_copy(self._tables["problems"])

    @property
    def ok(self) -> bool:
        """Whether no problem is an error."""
        return not (self.problems["severity"] == "error").any()

    def __repr__(self) -> str:
        from spvnb.views.pages.pipeline import pipeline_text

        return pipeline_text(self._tables)

    def _repr_html_(self) -> str:
        from spvnb.views.pages.pipeline import pipeline_html

        return pipeline_html(self._tables)


def pipeline(*modules: Module | Reflection | Corpus) -> Pipeline:
    """Merge the stages of a pipeline, and check them against one another.

    To check all the pipelines that a cache records, use `corpus.check_pipelines()`.

    Parameters
    ----------
    *modules : Module, Reflection or Corpus
        The stages, in any order. Every entry point of each module is a stage. To choose one, or to
        specialize it, pass `module.reflect(entry_point, specialize)` in place of the module. A
        corpus stands for its modules.

    Returns
    -------
    Pipeline
        The merged bindings and push constants, the interfaces between stages, and any problems.

    Examples
    --------
    >>> corpus = spvnb.examples()
    >>> vertex = corpus["teaching/triangle.vert.spv"]
    >>> spvnb.pipeline(vertex, corpus["teaching/color.frag.spv"]).ok
    True
    >>> spvnb.pipeline(vertex, corpus["teaching/for.frag.spv"]).ok
    False
    """
    reflected: list[ReflectedModule] = []
    for given in modules:
        for each in given if isinstance(given, Corpus) else [given]:
            if not isinstance(each, Module | Reflection):
                cause = f"a stage is a module or its reflection, not a {type(each).__name__}"
                hint = "its load()" if isinstance(each, Modules) else "spvnb.read()"
                raise TypeError(f"{cause}; see {hint}")
            reflected.append((each.reflect() if isinstance(each, Module) else each)._module)
    try:
        return Pipeline(pipeline_tables(reflected))
    except SpirvError as error:
        if not any(isinstance(each, Corpus) and each._pipelines.records() for each in modules):
            raise
        advice = "to check each pipeline that a corpus records, use its check_pipelines()"
        cause = error.cause.partition("; ")[0]
        raise SpirvError(f"{cause}; {advice}", source=error.source) from None
