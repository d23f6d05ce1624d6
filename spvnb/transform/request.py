"""The checked arguments of a remap."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from spvnb.binary.batch import Batch
from spvnb.support.errors import SpirvError
from spvnb.transform.flags import Remap
from spvnb.transform.passes import Run, run_passes

_EVERY_FLAG = sum(Remap)


class Request(NamedTuple):
    """What a remap is asked to do."""

    flags: Remap
    keep_names: list[str]
    dense: bool

    @classmethod
    def checked(
        cls, flags: Remap | int, keep_names: Iterable[str] = (), dense: bool = False
    ) -> "Request":
        if not isinstance(flags, int | np.integer) or not 0 <= flags <= _EVERY_FLAG:
            raise SpirvError(f"{flags!r} is not a combination of spvnb.Remap's flags")
        names = [keep_names] if isinstance(keep_names, str) else list(keep_names)
        for name in names:
            if not isinstance(name, str):
                raise SpirvError(f"keep_names takes names and patterns, not {name!r}")
        return cls(Remap(int(flags)), names, dense)

    def run(self, batch: Batch) -> Run:
        return run_passes(batch, self.flags, keep_names=self.keep_names, dense=self.dense)
