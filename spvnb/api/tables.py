"""The tables of instructions and operands, which a module and a corpus share."""

import pandas as pd

from spvnb.api.base import Modules
from spvnb.binary.frames import instructions_frame, operands_frame
from spvnb.io.loading.contents import errors_frame
from spvnb.ir.tables import details_frame


class Tables(Modules):
    @property
    def instructions(self) -> pd.DataFrame:
        """One row per instruction, in file order. Other tables join on `module` and `position`."""
        return self._frame("instructions", lambda: instructions_frame(self._batches))

    @property
    def detailed_instructions(self) -> pd.DataFrame:
        """`instructions` with the result's `type` and `name`, and the `ext_instruction`."""
        return pd.concat([self.instructions, self._table(details_frame)], axis=1)

    @property
    def operands(self) -> pd.DataFrame:
        """One row per operand, the result type and result id included."""
        return self._frame("operands", lambda: operands_frame(self._batches))

    @property
    def errors(self) -> pd.DataFrame:
        """One row per module that could not be loaded: `module`, `offset` and `message`."""
        return errors_frame(self._contents.errors)
