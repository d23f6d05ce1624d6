"""The findings of lint as a log in OASIS' Static Analysis Results Interchange Format, 2.1.0."""

import json
import os
import re
from collections.abc import Callable, Mapping
from functools import lru_cache
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import quote

import pandas as pd

from spvnb.analysis.lint.findings import RULES
from spvnb.binary.batch import Batch
from spvnb.views.pages.source_excerpts import place_of

_SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)

Json = dict[str, Any]


def sarif_log(
    findings: pd.DataFrame,
    errors: pd.DataFrame,
    batch_named: Callable[[str], Batch],
    files: Mapping[str, Path],
    version: str,
) -> str:
    """`errors` are those of loading, and `files` has the path of each module that is a file."""

    def artifact(module: str) -> Json:
        return {"uri": _uri(str(files.get(module, module)))}

    batch_of = lru_cache(1)(batch_named)
    results = [
        _result(batch_of(finding["module"]), finding, artifact(finding["module"]))
        for finding in findings.to_dict("records")
    ]
    notifications = [
        {
            "level": "error",
            "message": _message(message),
            "locations": [{"physicalLocation": {"artifactLocation": artifact(module)}}],
        }
        for module, message in zip(errors["module"], errors["message"], strict=True)
    ]
    rules = [{"id": rule, "shortDescription": _message(f"{text}.")} for rule, text in RULES.items()]
    run = {
        "tool": {"driver": {"name": "spvnb", "version": version, "rules": rules}},
        "invocations": [
            {"executionSuccessful": not notifications, "toolExecutionNotifications": notifications}
        ],
        "columnKind": "unicodeCodePoints",
        "results": results,
    }
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2) + "\n"


def _result(batch: Batch, finding: Mapping[Any, Any], module: Json) -> Json:
    location = _location(batch, finding["position"], module)
    result = {
        "ruleId": finding["rule"],
        "ruleIndex": list(RULES).index(finding["rule"]),
        "level": finding["severity"],
        "message": _message(finding["message"]),
        "locations": [location],
    }
    if location["physicalLocation"]["artifactLocation"] != module:
        result["analysisTarget"] = module
    if pd.notna(cause := finding["cause"]):
        related = _location(batch, int(cause), module)
        result["relatedLocations"] = [related | {"message": _message("The cause.")}]
    return result


def _location(batch: Batch, position: int, module: Json) -> Json:
    """A module gets no region: its file may be compressed or text, where offsets mean nothing."""
    physical: Json = {"artifactLocation": module}
    if (place := place_of(batch, position)) and place.file.name:
        region: Json = {"startLine": place.line}
        if text := place.file.lines.get(place.line):
            region["snippet"] = {"text": text}
        physical = {"artifactLocation": {"uri": _uri(place.file.name)}, "region": region}
    return {
        "physicalLocation": physical,
        "logicalLocations": [{"name": batch.names[0], "kind": "module"}],
        "properties": {"position": position},
    }


def _message(text: str) -> Json:
    """Braces would be placeholders (section 3.11.5), and brackets could make a link (3.11.6)."""
    text = text.replace("{", "{{").replace("}", "}}")
    return {"text": re.sub(r"\[([^][]*)\](?=\()", r"\\[\1\\]", text)}


def _uri(name: str) -> str:
    """The source may have been compiled on Windows, wherever it is checked."""
    path = PurePosixPath(name.replace("\\", "/")).as_posix()
    if re.match("[A-Za-z]:/", path):
        return f"file:///{path[:2]}{quote(os.fsencode(path[2:]))}"
    scheme = "file:" if path.startswith("//") else "file://" if path.startswith("/") else ""
    return scheme + quote(os.fsencode(path))
