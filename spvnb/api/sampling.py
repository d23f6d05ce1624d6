"""The arguments that say how modules count: `ci`, `cluster`, `weights`, `average` and `seed`."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, TypedDict

import numpy as np
import pandas as pd

from spvnb.api.base import Modules
from spvnb.api.grouping import Grouping, labels
from spvnb.stats.resampling import Floats, Numbers, Resampling, cluster_numbers
from spvnb.support.errors import SpirvError, did_you_mean

if TYPE_CHECKING:
    from spvnb.stats.estimates import Design


class SamplingOptions(TypedDict, total=False):
    ci: float | None
    cluster: Grouping | None
    weights: Grouping | None
    average: Literal["pooled", "modules"]
    seed: int | None


@dataclass(frozen=True, eq=False)
class Sampling:
    resampling: Resampling | None
    cluster: Grouping | None
    weights: Grouping | None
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
        if ci is None and cluster is not None:
            raise SpirvError("cluster only changes intervals, so give a level too, as in ci=0.95")
        if ci is None and weights is None and average == "pooled":
            return None
        resampling = None if ci is None else Resampling.checked(ci, options.get("seed", 0))
        return cls(resampling, cluster, weights, average == "modules")

    def design(self, modules: Modules[Any]) -> "Design":
        from spvnb.stats.estimates import Design

        clusters: Numbers = np.arange(len(modules._names))
        weights = np.ones(len(clusters))
        if self.cluster is not None:
            clusters = cluster_numbers(labels(modules, self.cluster))
        if self.weights is not None:
            weights = _weights(labels(modules, self.weights).set_axis(modules._names))
        return Design(clusters, weights, self.averages_modules, self.resampling)


def _weights(values: "pd.Series[Any]") -> Floats:
    weights: Floats = pd.to_numeric(values.astype(object), errors="coerce").to_numpy(float)
    for name, value in values[~(np.isfinite(weights) & (weights >= 0))].head(1).items():
        raise SpirvError(f"weights must be finite numbers from 0, but {name!r} has {value!r}")
    if len(weights) and not weights.any():
        raise SpirvError("the weights are all 0")
    return weights / (weights.max(initial=0) or 1)
