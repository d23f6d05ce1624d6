"""The key of a compiled kernel: a digest of all that its machine code is made from.

That is its bytecode, the functions that it reaches in any file, the values of the globals that they
read, the types of its arguments, the options and the compiler. Comments, the text of a
docstring, line numbers and the rest of a file are not part of it.
"""

import hashlib
import sys
from collections.abc import Iterator, Mapping, Sequence
from enum import Enum, EnumType
from types import CodeType, FunctionType, ModuleType
from typing import Any

import llvmlite
import numba
import numpy as np
from numba import types

_LIBRARIES = {"llvmlite", "numba", "numpy", *sys.stdlib_module_names}
_VERSIONS = (sys.version_info[:3], llvmlite.__version__, numba.__version__, np.__version__)
_SCALARS = (int, float, complex, str, bytes, np.generic, np.dtype, slice, range, type(None))


def kernel_key(kernel: Any, argument_types: tuple[Any, ...], processor: tuple[str, ...]) -> str:
    parts = _describe((kernel, tuple(argument_types), processor, _VERSIONS), set())
    return hashlib.sha256("\n".join(parts).encode()).hexdigest()[:32]


def _describe(value: Any, seen: set[FunctionType]) -> Iterator[str]:
    """Text that is the same in every process, and differs for values that compile differently."""
    if isinstance(value, Enum):
        yield from _describe((type(value).__qualname__, value.value), seen)
    elif isinstance(value, _SCALARS):
        yield repr(value)
    elif isinstance(value, np.ndarray):
        yield f"{value.dtype} {value.shape} {value.strides} {value.tobytes().hex()}"
    elif isinstance(value, tuple | list):
        yield f"{_name(type(value))} {getattr(value, '_fields', len(value))}"
        for item in value:
            yield from _describe(item, seen)
    elif isinstance(value, frozenset | set):
        yield from sorted(map(repr, value))
    elif isinstance(value, dict):
        yield from _describe(sorted(value.items()), seen)
    elif isinstance(value, types.BaseTuple):
        # A named tuple's type prints without its fields, though their order is compiled in.
        yield from _describe((getattr(value, "instance_class", tuple), tuple(value)), seen)
    elif isinstance(value, types.Dispatcher):
        yield from _describe(value.dispatcher, seen)
    elif isinstance(value, types.Type):
        yield str(value)
    elif isinstance(value, EnumType):
        yield from _describe((_name(value), list(value)), seen)
    elif isinstance(value, FunctionType) and value.__module__.partition(".")[0] not in _LIBRARIES:
        yield from _describe_function(value, seen)
    elif hasattr(value, "__wrapped__"):  # This is a kernel, a subkernel or an intrinsic.
        yield from _describe((getattr(value, "targetoptions", None), value.__wrapped__), seen)
    else:
        yield _name(value)
        yield from _describe(getattr(value, "_fields", None), seen)
        yield from _describe(getattr(value, "_field_defaults", None), seen)


def _name(value: Any) -> str:
    named = value if hasattr(value, "__name__") else type(value)
    return f"{getattr(named, '__module__', '')}.{named.__name__}"


def _describe_function(function: FunctionType, seen: set[FunctionType]) -> Iterator[str]:
    yield _name(function)
    if function in seen:
        return
    seen.add(function)
    cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
    scope = function.__globals__ | {name: cell.cell_contents for name, cell in cells}
    yield from _describe((function.__defaults__, function.__kwdefaults__), seen)
    code = function.__code__
    if function.__doc__ is not None and code.co_consts[:1] == (function.__doc__,):
        code = code.replace(co_consts=(None, *code.co_consts[1:]))
    yield from _describe_code(code, scope, seen)


def _describe_code(
    code: CodeType, scope: Mapping[str, Any], seen: set[FunctionType]
) -> Iterator[str]:
    """Every process makes these keys anew, so the bytecode is taken whole and not disassembled."""
    names = (*code.co_names, *code.co_freevars)
    yield f"{code.co_code.hex()} {code.co_argcount} {code.co_varnames} {names}"
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _describe_code(constant, scope, seen)
        else:
            yield from _describe(constant, seen)
    for name in names:
        if name in scope:
            yield from _describe_global(scope[name], names, seen)


def _describe_global(value: Any, names: Sequence[str], seen: set[FunctionType]) -> Iterator[str]:
    """Of a module or another namespace, only the attributes that the code names matter."""
    yield from _describe(value, seen)
    is_library = isinstance(value, ModuleType) and value.__name__.partition(".")[0] in _LIBRARIES
    if not is_library and not isinstance(value, (np.ndarray, tuple, *_SCALARS)):
        for name in names:
            if hasattr(value, name):
                others = [other for other in names if other != name]
                yield from _describe_global(getattr(value, name), others, seen)
