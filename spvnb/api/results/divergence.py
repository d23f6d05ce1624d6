"""`Divergence`: why one instruction varies between invocations."""

import pandas as pd

from spvnb.analysis.values.levels import LEVELS
from spvnb.binary.batch import Batch
from spvnb.views.core.saving import Savable
from spvnb.views.pages.divergence import causes_frame, causes_html, causes_of, causes_text


class Divergence(Savable):
    """What `module.why_divergent` gives: why an instruction varies between invocations.

    It is a chain of causes. Its length is the number of steps: 0 if nothing varies.

    Examples
    --------
    >>> divergence = spvnb.examples()["glsl/foliage.frag.spv"].why_divergent("OpKill")
    >>> divergence.of, divergence.level
    ('control', 'divergent')
    >>> divergence.table.opcode.tolist()[:3]
    ['OpKill', 'OpBranchConditional', 'OpFOrdLessThan']
    """

    def __init__(self, batch: Batch, position: int, of: str | None) -> None:
        self._batch, self._causes = batch, causes_of(batch, position, of)

    @property
    def position(self) -> int:
        """The position of the instruction that is explained."""
        return self._causes.position

    @property
    def of(self) -> str:
        """What is explained: "value" or "control"."""
        return self._causes.of

    @property
    def level(self) -> str | None:
        """Its level, as in `uniformity`; None if the instruction has no such thing."""
        level = self._causes.levels[self.of]
        return LEVELS[level] if level >= 0 else None

    @property
    def table(self) -> pd.DataFrame:
        """One row per step, from the instruction back to the origin.

        The columns are `module`, `position`, `opcode`, `instruction`, `level`, `reason`, and the
        source's `file`, `line` and `text`.
        """
        return causes_frame(self._batch, self._causes)

    def __len__(self) -> int:
        return len(self._causes.steps)

    def __repr__(self) -> str:
        return causes_text(self._batch, self._causes)

    def _repr_html_(self) -> str:
        return causes_html(self._batch, self._causes)
