"""Which parts of which variables each entry point names, and whether it reads or writes them.

Access chains are followed, through one another too, so a use is of the part that they select.
The instructions that name a variable are found on the batch's columns; only those reach Python.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from spvnb.analysis.control import calls, cfg
from spvnb.analysis.reflect.declarations import Declarations, Storage, by_module
from spvnb.binary.batch import Batch
from spvnb.grammar import Op, grammar_at
from spvnb.ir.folding import Constants
from spvnb.ir.names import is_debug
from spvnb.support.errors import MAX_TYPE_DEPTH

READ, WRITE = 1, 2

Path = tuple[int | None, ...]
"""An access chain's indices. None is one that is not constant. `~n` is where a pointer may move on
from: any element of an array, but still member `n` of a struct."""
Touches = dict[Path, int]
"""READ and WRITE by path. Neither is set for a part that is only named, as by `OpArrayLength`."""


class Chain(NamedTuple):
    base: int
    """The word that holds the base. In an untyped chain, the one before it has the base's type."""
    has_element: bool


_UNTYPED_BASE = 4
_CHAINS = {
    **dict.fromkeys((Op.AccessChain, Op.InBoundsAccessChain, Op.CopyObject), Chain(3, False)),
    **dict.fromkeys((Op.PtrAccessChain, Op.InBoundsPtrAccessChain), Chain(3, True)),
    Op.RawAccessChainNV: Chain(3, False),
    Op.UntypedAccessChainKHR: Chain(_UNTYPED_BASE, False),
    Op.UntypedInBoundsAccessChainKHR: Chain(_UNTYPED_BASE, False),
    Op.UntypedPtrAccessChainKHR: Chain(_UNTYPED_BASE, True),
    Op.UntypedInBoundsPtrAccessChainKHR: Chain(_UNTYPED_BASE, True),
}
_ACCESS = {
    (Op.Load, 2): READ,
    (Op.AtomicLoad, 2): READ,
    (Op.Store, 0): WRITE,
    (Op.AtomicStore, 0): WRITE,
    (Op.CopyMemory, 0): WRITE,
    (Op.CopyMemory, 1): READ,
    (Op.ArrayLength, 2): 0,
    (Op.UntypedArrayLengthKHR, 3): 0,
}
"""By opcode and slot. Any other use, such as by an atomic or a call, may do both."""


@cache
def _sweeping() -> dict[int, int]:
    """Opcodes that may go on from one element of an array to others, with their access."""
    found = dict.fromkeys((Op.CopyMemorySized, Op.Phi, Op.Select), READ | WRITE)
    for name, spec in grammar_at(None).core.by_name.items():
        if name.startswith("OpCooperative"):
            stores = "Store" in name
            found[spec.value] = WRITE if stores else READ | WRITE * ("Accumulate" in name)
    return found


class Uses(NamedTuple):
    """One module's operands that name a variable or a pointer into one, in file order."""

    rows: Sequence[int]
    opcodes: Sequence[int]
    slots: Sequence[int]
    pointers: Sequence[int]
    functions: Sequence[int]


def uses(batch: Batch) -> Iterator[Uses]:
    """Those of each module in turn."""
    scopes, size = batch.scopes, len(batch.opcodes)
    variables = batch.rows_of(Op.Variable, Op.UntypedVariableKHR)
    storage = batch.word_at(variables, 3)
    parameters = batch.rows_of(Op.FunctionParameter)
    entry_functions = calls.entry_points(batch).functions
    tracked = np.zeros(size + 1, np.bool_)  # row -1, an undefined id's, lands in the spare entry
    tracked[variables[(storage != Storage.Function) & (storage != Storage.Private)]] = True
    tracked[parameters[np.isin(cfg.functions(batch).at(parameters), entry_functions)]] = True

    chains = batch.rows_of(*_CHAINS)
    untyped = [opcode for opcode, chain in _CHAINS.items() if chain.base == _UNTYPED_BASE]
    slots = 2 + np.isin(batch.opcodes[chains], untyped)
    bases = batch.definitions[batch.operand_starts[chains] + slots]
    roots = np.arange(size + 1, dtype=np.int32)
    roots[chains] = np.where((bases >= 0) & (bases < chains), bases, size)
    while not np.array_equal(further := roots[roots[chains]], roots[chains]):
        roots[chains] = further
    tracked[chains] = tracked[roots[chains]]

    operands = np.flatnonzero(tracked.take(batch.definitions))
    operands = operands[batch.machine.is_use[batch.roles[operands]]]
    rows = np.searchsorted(batch.operand_starts, operands, side="right") - 1
    counted = (scopes.function[rows] != 0) & ~is_debug(batch)[rows]
    operands, rows = operands[counted], rows[counted]
    columns = (
        batch.opcodes[rows],
        operands - batch.operand_starts[rows],
        batch.operand_words(operands),
        scopes.function[rows],
    )
    return (Uses(*parts) for parts in by_module(batch, rows, rows, *columns))


def callees(batch: Batch) -> Iterator[dict[int, list[int]]]:
    """For each module in turn, the ids of the functions that each function runs."""
    both = zip(calls.calls(batch), calls.callbacks(batch), strict=True)
    rows, callers, called = map(np.concatenate, both)
    order = np.argsort(rows)
    order, ids = order[called[order] >= 0], cfg.functions(batch).ids
    for sources, targets in by_module(batch, rows[order], ids[callers[order]], ids[called[order]]):
        found: dict[int, list[int]] = {}
        for source, target in zip(sources, targets, strict=True):
            found.setdefault(source, []).append(target)
        yield found


def function_touches(
    index: Declarations, constants: Constants, found: Uses, types: Mapping[int, int]
) -> dict[int, dict[tuple[int, Path], int]]:
    """By function, then by variable and path. `types` has the type of each variable to follow."""
    # Each pointer's variable and path, and whether further indices still follow the type.
    pointers: dict[int, tuple[int, Path, bool]] = {each: (each, (), True) for each in types}
    idle: dict[int, int] = {}
    touches: dict[int, dict[tuple[int, Path], int]] = {each: {} for each in set(found.functions)}
    sweeping, count = _sweeping(), constants.count
    for row, opcode, slot, pointer, function in zip(*found, strict=True):
        if pointer not in pointers:
            continue
        idle.pop(pointer, None)
        variable, path, typed = pointers[pointer]
        chain, touched = _CHAINS.get(opcode), touches[function]
        if chain is None or slot != chain.base - 1:
            access = _ACCESS.get((opcode, slot), READ | WRITE)
            if opcode in sweeping:
                path, access = _any_element(path), sweeping[opcode]
            touched[variable, path] = touched.get((variable, path), 0) | access
            continue
        words = index.at(row).words
        indices = tuple(map(count, words[chain.base + 1 :]))
        if opcode == Op.CopyObject:
            touched.setdefault((variable, path), 0)
        elif opcode == Op.RawAccessChainNV:
            typed = False
        elif chain.base == _UNTYPED_BASE and (path or words[3] != types[variable]):
            path, typed = (), False  # the bytes are seen as another type
        if chain.has_element:
            path, indices = path if indices[:1] == (0,) else _any_element(path), indices[1:]
        pointers[words[2]] = variable, (path + indices)[:MAX_TYPE_DEPTH] if typed else path, typed
        idle[words[2]] = function
    for pointer, function in idle.items():
        touches[function].setdefault(pointers[pointer][:2], 0)
    return touches


def _any_element(path: Path) -> Path:
    last = path[-1] if path else None
    return path if last is None or last < 0 else (*path[:-1], ~last)


def entry_touches(
    entries: Sequence[int],
    called: Mapping[int, list[int]],
    touches: Mapping[int, Mapping[tuple[int, Path], int]],
) -> list[dict[int, Touches]]:
    """For each of these functions, by variable, the touches of all the functions that it reaches.

    Sets of entry points travel as the bits of an integer, so a shared callee is visited once.
    """
    reached: dict[int, int] = {}
    for place, function in enumerate(entries):
        reached[function] = reached.get(function, 0) | 1 << place
    order, changed = _callers_first(entries, called), True
    while changed:  # a second pass changes something only where functions recurse
        changed = False
        for function in order:
            for callee in called.get(function, ()):
                before = reached.get(callee, 0)
                reached[callee] = before | reached[function]
                changed |= reached[callee] != before

    makers: dict[tuple[tuple[int, Path], int], int] = {}
    for function in order:
        for touch in touches.get(function, {}).items():
            makers[touch] = makers.get(touch, 0) | reached[function]
    found: list[dict[int, Touches]] = [{} for _ in entries]
    for ((variable, path), access), bits in makers.items():
        while bits:
            place = bits.bit_length() - 1
            bits ^= 1 << place
            paths = found[place].setdefault(variable, {})
            paths[path] = paths.get(path, 0) | access
    return found


def _callers_first(entries: Sequence[int], called: Mapping[int, list[int]]) -> list[int]:
    finished: list[int] = []
    seen, stack = set(), [(0, iter(entries))]
    while stack:
        callee = next(stack[-1][1], None)
        if callee is None:
            finished.append(stack.pop()[0])
        elif callee not in seen:
            seen.add(callee)
            stack.append((callee, iter(called.get(callee, ()))))
    return finished[-2::-1]
