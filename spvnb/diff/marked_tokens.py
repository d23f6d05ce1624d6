"""The instructions of a diff as tokens, with those that differ marked.

Both sides use one numbering, so that equal code reads the same: a numbered id of the second module
is spelt as its partner in the first, and keeps its own number, with a prime, only if it has none.
"""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np

from spvnb.diff.alignment import common_items
from spvnb.diff.difference import CHANGED, Differences
from spvnb.diff.union_graph import NONE, Numbers
from spvnb.ir.tables import version_name
from spvnb.text.disassembler.spelling import listed_names, spell
from spvnb.text.disassembler.tokens import displayable, token_kinds


class Token(NamedTuple):
    """Tokens stand a space apart. `kind` is as in `text.tokens`."""

    text: str
    kind: str
    marked: bool = False


class _Spelt(NamedTuple):
    result: list[Token]
    rest: list[Token]
    meanings: list[Hashable]
    """For each of `rest`, something that is equal across modules if the tokens mean the same."""


def text_of(tokens: Sequence[Token]) -> str:
    return " ".join(token.text for token in tokens)


def header_tokens(differences: Differences) -> list[list[Token]]:
    """The line that stands for each module's header."""
    headers = [batch.words[[1, 4]].tolist() for batch in differences.graph.batches]
    versions, schemas = (len(set(values)) > 1 for values in zip(*headers, strict=True))
    return [
        [Token("; Version:", "comment"), Token(version_name(version), "number", versions)]
        + [Token("; Schema:", "comment"), Token(str(schema), "number", True)] * schemas
        for version, schema in headers
    ]


def node_tokens(differences: Differences, nodes: Numbers, raw_ids: bool) -> dict[int, list[Token]]:
    """The tokens of these nodes, and of their partners."""
    graph, partners = differences.graph, differences.partners
    nodes = nodes[nodes != NONE]
    nodes = np.setdiff1d(np.concatenate([nodes, partners[nodes]]), [NONE])
    spelt = _spell(differences, 0, nodes[nodes < graph.split], raw_ids)
    spelt |= _spell(differences, 1, nodes[nodes >= graph.split], raw_ids)
    for node in nodes[(differences.verdicts[nodes] == CHANGED) & (nodes < graph.split)].tolist():
        _mark(spelt[node], spelt[int(partners[node])])
    return {node: each.result + each.rest for node, each in spelt.items()}


def _spell(differences: Differences, side: int, nodes: Numbers, raw_ids: bool) -> dict[int, _Spelt]:
    graph, batch = differences.graph, differences.graph.batches[side]
    spelling = spell(batch, graph.positions[nodes], raw_ids=raw_ids)
    kinds, texts = token_kinds(batch, spelling), list(map(displayable, spelling.texts))
    words = batch.operand_words(spelling.operands).tolist()
    meanings: list[Hashable] = list(zip(texts, words, strict=True))

    seconds = np.arange(graph.split, graph.size)[::-1]
    seconds = seconds[differences.partners[seconds] != NONE] if side else seconds[:0]
    partner_ids = graph.ids[differences.partners[seconds]].tolist()
    earlier = dict(zip(graph.ids[seconds].tolist(), partner_ids, strict=True))
    name_of = str if raw_ids else listed_names(graph.batches[0]).of
    for place in np.flatnonzero(batch.machine.is_id[batch.roles[spelling.operands]]).tolist():
        number = earlier.get(words[place]) if side else words[place]
        meanings[place] = number
        if side and texts[place][1:].isdigit():
            is_numbered = number is not None and name_of(number).isdigit()
            texts[place] = f"%{number}" if is_numbered else f"{texts[place]}'"

    spelt = {}
    for index, node in enumerate(nodes.tolist()):
        result, opcode = spelling.results[index], spelling.opcodes[index]
        places = [at for at in range(*spelling.starts[index : index + 2]) if at != result]
        spelt[node] = _Spelt(
            [Token(texts[result], kinds[result]), Token("=", "")] if result >= 0 else [],
            [Token(opcode, "opcode"), *(Token(texts[at], kinds[at]) for at in places)],
            [opcode, *(meanings[at] for at in places)],
        )
    return spelt


def _mark(first: _Spelt, second: _Spelt) -> None:
    if first.rest[0].text == second.rest[0].text == "OpEntryPoint":  # its interface has no order
        places = {meaning: place for place, meaning in enumerate(second.meanings)}
        equal = [(at, places[each]) for at, each in enumerate(first.meanings) if each in places]
    elif len(first.rest) == len(second.rest):
        facing = enumerate(zip(first.meanings, second.meanings, strict=True))
        equal = [(place, place) for place, (one, other) in facing if one == other]
    else:
        equal = common_items(first.meanings, second.meanings)
    for side, spelt in enumerate((first, second)):
        for place in set(range(len(spelt.rest))) - {pair[side] for pair in equal}:
            spelt.rest[place] = spelt.rest[place]._replace(marked=True)
