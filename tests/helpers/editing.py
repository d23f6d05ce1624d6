"""Modules as lists of instructions that tests can edit, and a plain check of what a diff claims."""

from collections import Counter

import numpy as np

import spvnb
from spvnb.grammar import Op


class Id(int):
    """A word that is an id."""


class Result(Id):
    """An id where it is defined."""


def parse(module):
    """The header's words, and for each instruction its opcode and its other words."""
    batch, words = module._batch, module.words.tolist()
    for kind, roles in ((Id, batch.machine.is_use), (Result, batch.machine.is_result)):
        for at in batch.operand_offsets[batch.operands_of(roles)].tolist():
            words[at] = kind(words[at])
    starts = batch.offsets.tolist()
    code = [[words[at] & 0xFFFF, *words[at + 1 : at + (words[at] >> 16)]] for at in starts]
    return words[:5], code


def build(header, code):
    words = [word for line in code for word in (len(line) << 16 | line[0], *line[1:])]
    header = [*header[:3], 1 + max(word for word in words if isinstance(word, Id)), header[4]]
    return spvnb.load({"edited": np.array(header + words, "<u4").tobytes()}, errors="raise")[0]


def result_of(line):
    return next((word for word in line[1:3] if isinstance(word, Result)), None)


def with_ids(line, new):
    return [type(word)(new(word)) if isinstance(word, Id) else word for word in line]


def renumbered(code, chance):
    ids = sorted({word for line in code for word in line if isinstance(word, Id)})
    new = dict(zip(ids, chance.sample(range(1, 2 * len(ids) + 1), len(ids)), strict=True))
    return [with_ids(line, new.get) for line in code]


def sections(code):
    """The declarations, and each function."""
    parts, inside = [[]], False
    for line in code:
        if line[0] == Op.Function:
            parts.append([])
        inside |= line[0] == Op.Function
        parts[-1 if inside else 0].append(line)
        inside &= line[0] != Op.FunctionEnd
    return parts[0], parts[1:]


def reordered(code, chance):
    """With types, constants, variables, decorations and functions in any order that is allowed."""
    fixed = (Op.Line, Op.NoLine, Op.GraphARM)
    if any(line[0] in fixed for line in sections(code)[0]):
        end = next(at for at, line in enumerate(code) if line[0] in fixed)
        declarations, functions = sections(code[:end])
        functions = [[line for function in functions for line in function] + code[end:]]
    else:
        declarations, functions = sections(code)
        chance.shuffle(functions)
    depths, keys = {}, []
    for at, line in enumerate(declarations):
        if result_of(line) and line[0] not in (Op.String, Op.ExtInstImport):
            needed = [depths.get(word, 0) for word in line if type(word) is Id]
            depths[result_of(line)] = max(needed, default=0) + 0.01 + chance.random()
            keys.append((2, depths[result_of(line)]))
        elif line[0] in (Op.Decorate, Op.MemberDecorate):
            keys.append((1, chance.random()))
        else:
            keys.append((0, at))
    order = sorted(range(len(keys)), key=keys.__getitem__)
    return [declarations[at] for at in order] + [line for each in functions for line in each]


def disguised(header, code, chance):
    return build(header, renumbered(reordered(code, chance), chance))


_BINARY = {Op.FAdd, Op.FSub, Op.FMul, Op.FDiv, Op.IAdd, Op.ISub, Op.IMul}


def _pick(code, chance, fits):
    return chance.choice([at for at, line in enumerate(code) if fits(line)] or [None])


def _fresh(code):
    return 1 + max(result_of(line) or 0 for line in code)


def change_constant(code, chance):
    at = _pick(code, chance, lambda line: line[0] == Op.Constant)
    return at and [*code[:at], [*code[at][:3], code[at][3] ^ 0x5A, *code[at][4:]], *code[at + 1 :]]


def swap_operands(code, chance):
    at = _pick(code, chance, lambda line: line[0] in _BINARY and line[3] != line[4])
    return at and [*code[:at], [*code[at][:3], code[at][4], code[at][3]], *code[at + 1 :]]


def change_opcode(code, chance):
    at = _pick(code, chance, lambda line: line[0] in _BINARY)
    return at and [*code[:at], [Op.FMod, *code[at][1:]], *code[at + 1 :]]


def insert_copy(code, chance):
    """An unused twin, just before or after the original: the hardest insertion to place."""
    at = _pick(code, chance, lambda line: line[0] in (Op.Load, Op.AccessChain, *_BINARY))
    if at is None:
        return None
    twin, place = [*code[at][:2], Result(_fresh(code)), *code[at][3:]], at + chance.randrange(2)
    return [*code[:place], twin, *code[place:]]


def insert_negation(code, chance):
    at = _pick(code, chance, lambda line: line[0] in _BINARY)
    if at is None:
        return None
    line, new = code[at], _fresh(code)
    negation = [Op.FNegate, line[1], Result(new), line[3]]
    return [*code[:at], negation, [*line[:3], Id(new), line[4]], *code[at + 1 :]]


def insert_variable(code, chance):
    at = _pick(code, chance, lambda line: line[0] == Op.Variable)
    return at and [*code[:at], [*code[at][:2], Result(_fresh(code)), *code[at][3:]], *code[at:]]


def remove_store(code, chance):
    at = _pick(code, chance, lambda line: line[0] == Op.Store)
    return at and code[:at] + code[at + 1 :]


def change_decoration(code, chance):
    at = _pick(code, chance, lambda line: line[0] == Op.Decorate and len(line) == 4)
    return at and [*code[:at], [*code[at][:3], code[at][3] + 1], *code[at + 1 :]]


def widen_vector(code, chance):
    at = _pick(code, chance, lambda line: line[0] == Op.TypeVector)
    return at and [*code[:at], [*code[at][:3], 13], *code[at + 1 :]]


ROWS_OF_EDIT = {
    change_constant: 1,
    swap_operands: 1,
    change_opcode: 1,
    insert_copy: 1,
    insert_negation: 2,
    insert_variable: 1,
    remove_store: 1,
    change_decoration: 1,
    widen_vector: 1,
}


def assert_nothing_hidden(diff):
    """What `changes` does not list is the same in both modules, once `ids` is applied."""
    ids, changes = diff.ids.dropna(), diff.changes
    assert ids.before_id.is_unique and ids.after_id.is_unique
    later = dict(zip(ids.before_id.tolist(), ids.after_id.tolist(), strict=True))
    rests = []
    for module, listed, new in (
        (diff.before, changes.before_position, lambda word: word and later.get(word, -word)),
        (diff.after, changes.after_position, int),
    ):
        skipped = set(listed.dropna().tolist())
        loose, bodies, function, opening = Counter(), {}, None, False
        for at, line in enumerate(parse(module)[1]):
            line = tuple(with_ids(line, new))
            if line[0] == Op.EntryPoint:
                interface = [word for word in line[3:] if isinstance(word, Id)]
                line = (*line[: len(line) - len(interface)], *sorted(interface))
            elif line[0] == Op.Function:
                function, opening = line[2], True
            elif line[0] in (Op.Load, Op.Store, Op.Branch, Op.BranchConditional, Op.FunctionCall):
                opening = False
            if at not in skipped:
                if function is None or (opening and line[0] == Op.Variable):
                    loose[function, line] += 1
                else:
                    bodies.setdefault(function, []).append(line)
            if line[0] == Op.FunctionEnd:
                function = None
        rests.append((loose, bodies))
    assert rests[0] == rests[1]
