"""Khronos' grammar, as names (`Grammar`) and as arrays for kernels (`Machine`).

`Op.Load` is an opcode and `enumerant("Decoration", "Offset")` an enumerant's value. Both come from
the bundled table: numbers never change, so they hold for any newer grammar too.
"""

import json
import os
from functools import cache
from pathlib import Path

from spvnb.grammar.khronos import condense
from spvnb.grammar.machine import Machine
from spvnb.grammar.model import Grammar, Kind, OperandSpec, Spec, Vocabulary

__all__ = [
    "Grammar",
    "Kind",
    "Machine",
    "Op",
    "OperandSpec",
    "Spec",
    "Vocabulary",
    "current_headers",
    "enumerant",
    "grammar_at",
    "machine_at",
    "use_headers",
]

TABLE_PATH = Path(__file__).with_name("generated_table.json")
_HEADERS_VARIABLE = "SPVNB_HEADERS"


@cache
def grammar_at(headers: str | None) -> Grammar:
    """The grammar in a folder of SPIRV-Headers; None is the bundled one."""
    return Grammar(condense(Path(headers)) if headers else json.loads(TABLE_PATH.read_bytes()))


@cache
def machine_at(headers: str | None) -> Machine:
    return Machine(grammar_at(headers), grammar_at(None).core.by_value)


def current_headers() -> str | None:
    """The headers that new modules are decoded with."""
    return os.environ.get(_HEADERS_VARIABLE) or None


def use_headers(path: str | os.PathLike[str] | None) -> str:
    """Decode from now on with another grammar, for opcodes that are newer than the bundled one.

    Modules that are loaded already keep theirs. This sets the environment variable `SPVNB_HEADERS`,
    so that worker processes started later follow it.

    Parameters
    ----------
    path : str, os.PathLike or None
        A checkout or an install of SPIRV-Headers, or None for the bundled grammar.

    Returns
    -------
    str
        The grammar's version.

    Examples
    --------
    >>> spvnb.use_headers(None)
    '1.6 revision 4'
    """
    headers = None if path is None else str(Path(path).expanduser().resolve())
    version = grammar_at(headers).version
    os.environ[_HEADERS_VARIABLE] = headers or ""
    return version


def enumerant(kind: str, name: str) -> int:
    return grammar_at(None).kinds[kind].by_name[name].value


class _Opcodes:
    def __getattr__(self, name: str) -> int:
        spec = grammar_at(None).core.by_name.get(f"Op{name}")
        if spec is None:
            raise AttributeError(f"there is no Op{name}")
        setattr(self, name, spec.value)
        return spec.value


Op = _Opcodes()
