"""`LintView`: the findings of lint, counted by rule and shown where they stand."""

from collections.abc import Callable
from functools import cache

import pandas as pd

from spvnb.analysis.lint.findings import SEVERITIES
from spvnb.binary.batch import Batch
from spvnb.support.errors import SpirvError
from spvnb.support.pandas_compat import lazy_copy
from spvnb.views.core.saving import Savable
from spvnb.views.pages import findings as view


class LintView(Savable):
    """What `show_lint` gives: the findings of lint, counted by rule and shown where they stand.

    Its length is the number of findings, shown or not.

    Examples
    --------
    >>> module = spvnb.examples()["glsl/bindless.frag.spv"]
    >>> lines = str(module.disassemble()).splitlines()
    >>> careless = "\\n".join(line for line in lines if not line.endswith(" NonUniform"))
    >>> spvnb.assemble(careless).show_lint().summary
                      rule severity  findings  modules
    0  missing_non_uniform  warning         2        1
    """

    def __init__(
        self, findings: pd.DataFrame, batch_named: Callable[[str], Batch], context: int, limit: int
    ) -> None:
        for column in ("module", "position", "rule", "severity", "message"):
            if column not in findings or findings[column].isna().any():
                raise SpirvError(f"a table of findings needs a column {column!r}, without nulls")
        if not findings["severity"].isin(SEVERITIES).all():
            raise SpirvError(f"a finding's severity is one of {', '.join(SEVERITIES)}")
        self._findings, batch_of = findings.reset_index(drop=True), cache(batch_named)
        self._shown = [
            view.shown_finding(batch_of(finding["module"]), finding, context)
            for finding in view.sample_of(self._findings, limit).to_dict("records")
        ]

    @property
    def table(self) -> pd.DataFrame:
        """Every finding, as `lint` gives them."""
        return lazy_copy(self._findings)

    @property
    def summary(self) -> pd.DataFrame:
        """One row per `rule` and `severity`, with the numbers of `findings` and of `modules`."""
        return view.counts_by_rule(self._findings)

    def __len__(self) -> int:
        return len(self._findings)

    def __repr__(self) -> str:
        return view.findings_text(self._findings, self._shown)

    def _repr_html_(self) -> str:
        return view.findings_html(self._findings, self._shown)
