"""The findings of lint as a compiler would print them, one to a line."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from spvnb.views.core.html import printable


def _has_line(finding: Mapping[Any, Any]) -> bool:
    """A compiler may give an empty name for its input, and line 0 for code that it made up."""
    return bool(pd.notna(finding["line"]) and finding["line"] and finding["file"])


def diagnostic_lines(findings: pd.DataFrame, files: Mapping[str, Path]) -> str:
    """`files` has the path of each module that is a file. One source may give many modules."""
    lines = []
    for finding in findings.to_dict("records"):
        place, detail = files.get(finding["module"], finding["module"]), ""
        if _has_line(finding):
            place, detail = f"{finding['file']}:{finding['line']}", f"{place}, "
        line = "{place}: {severity}: {message} ({detail}position {position}) [{rule}]"
        lines.append(printable(line.format_map({**finding, "place": place, "detail": detail})))
    return "".join(f"{line}\n" for line in lines)
