"""The arguments that say how modules count: `ci`, `cluster`, `weights`, `average` and `seed`."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, TypedDict

import numpy as np
import pandas as pd

from spvnb.binary.batch import Batch
from spvnb.io.loading.summary import module_labels
from spvnb.stats.resampling import Floats, Numbers, Resampling, cluster_numbers
from spvnb.support.errors import SpirvError, did_you_mean
from spvnb.support.pandas_compat import STR

if TYPE_CHECKING:
    from spvnb.stats.estimates import Design

PerModule: TypeAlias = "str | pd.Series[Any] | Mapping[str, Any] | None"
"""A column of `modules`, "fingerprint", or values by the modules' names."""


class SamplingOptions(TypedDict, total=False):
    ci: float | None
    cluster: PerModule
    weights: PerModule
    average: Literal["pooled", "modules"]
    seed: int | None


@dataclass(frozen=True, eq=False)
class Sampling:
    resampling: Resampling | None
    cluster: PerModule
    weights: PerModule
    averages_modules: bool

    @classmethod
    def of(cls, options: SamplingOptions) -> "Sampling | None":
        """None if the options ask for nothing but plain counts."""
        known = list(SamplingOptions.__annotations__)
        for name in sorted(options.keys() - known):
            raise TypeError(f"unexpected keyword argument {name!r}{did_you_mean(name, known)}")
        ci, cluster, weights = options.get("ci"), options.get("cluster"), options.get("weights")
        if (average := options.get("average", "pooled")) not in ("pooled", "modules"):
            raise SpirvError(f"average must be 'pooled' or 'modules', not {average!r}")
        check_per_module("cluster", cluster)
        check_per_module("weights", weights)
        if ci is None and cluster is not None:
            raise SpirvError("cluster only changes intervals, so give a level too, as in ci=0.95")
        if ci is None and weights is None and average == "pooled":
            return None
        resampling = None if ci is None else Resampling.checked(ci, options.get("seed", 0))
        return cls(resampling, cluster, weights, average == "modules")

    @property
    def columns(self) -> list[str]:
        """Those that `design` needs."""
        return [each for each in (self.cluster, self.weights) if isinstance(each, str)]

    def design(self, modules: pd.DataFrame) -> "Design":
        """`modules` is what `named_columns` gives for `columns`."""
        from spvnb.stats.estimates import Design

        clusters: Numbers = np.arange(len(modules))
        weights = np.ones(len(modules))
        if self.cluster is not None:
            clusters = cluster_numbers(per_module("cluster", self.cluster, modules))
        if self.weights is not None:
            weights = _weights(per_module("weights", self.weights, modules))
        return Design(clusters, weights, self.averages_modules, self.resampling)


def check_per_module(argument: str, given: object) -> None:
    if not isinstance(given, str | pd.Series | Mapping | None):
        kinds = "a column of modules, or a Series by module name"
        raise SpirvError(f"{argument} must be {kinds}, not a {type(given).__name__}")


def named_columns(columns: list[str], batch: Batch, extras: pd.DataFrame) -> pd.DataFrame:
    """`module` and these columns of `modules`, among which "fingerprint" counts."""
    if "fingerprint" in columns and "fingerprint" not in extras:
        from spvnb.transform.fingerprint import fingerprints

        digests = fingerprints(replace(batch, cache=dict(batch.cache)))
        extras = extras.assign(fingerprint=pd.array(digests, dtype=STR))
    labels = module_labels(batch, extras, [*dict.fromkeys(columns)])
    return labels.assign(module=pd.array(batch.names, dtype=STR))


def per_module(argument: str, given: PerModule, modules: pd.DataFrame) -> "pd.Series[Any]":
    """Its value for each of `modules`, by name."""
    names = pd.Index(modules["module"])
    if isinstance(given, str):
        return modules[given].set_axis(names)
    values = given if isinstance(given, pd.Series) else pd.Series(dict(given or {}))
    for name in values.index[values.index.duplicated()][:1]:
        raise SpirvError(f"{argument} has several values for {name!r}")
    places = values.index.get_indexer(names)
    for name in names[places < 0][:1]:
        raise SpirvError(f"{argument} is matched by module name, but has no value for {name!r}")
    return values.iloc[places].set_axis(names)


def _weights(values: "pd.Series[Any]") -> Floats:
    weights: Floats = pd.to_numeric(values.astype(object), errors="coerce").to_numpy(float)
    for name, value in values[~(np.isfinite(weights) & (weights >= 0))].head(1).items():
        raise SpirvError(f"weights must be finite numbers from 0, but {name!r} has {value!r}")
    if len(weights) and not weights.any():
        raise SpirvError("the weights are all 0")
    return weights / (weights.max(initial=0) or 1)
