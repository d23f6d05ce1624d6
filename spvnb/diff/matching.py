"""Which instruction of one module is which of another, whatever their ids.

The surest evidence comes first: declarations that are alike and unique, then the order of the
code, then how the code uses what is left. So a constant whose value changed is still paired,
through its users, and they do not count as changed.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from heapq import nsmallest

import numpy as np

from spvnb.binary.literals import string_bytes
from spvnb.diff import colours as hashes
from spvnb.diff.alignment import Pairs, align, common_items, lone_items
from spvnb.diff.colours import Colours
from spvnb.diff.pairing import Pairing
from spvnb.diff.repair import repair
from spvnb.diff.union_graph import NONE, OPENERS, Numbers, PairGraph
from spvnb.grammar import Op
from spvnb.grammar.opcodes import VARIABLES, type_opcodes
from spvnb.ir.hashing import mix, structural_hashes

_TYPE_DEPTH, _EXPRESSION_DEPTH = 6, 3
_MAX_ROUNDS = 32
_LEAST_LIKENESS = 0.3
_TELLING_KEYS, _MAX_SHARING = 64, 32
"""A function looks for its like by its rarest instructions, in a few functions that have each."""

# How many words after its target say what a note is about, rather than what it says about that.
_TOPIC_WORDS = {Op.MemberDecorate: 2, Op.MemberDecorateString: 2, Op.MemberDecorateIdEXT: 2}
_TOPIC_WORDS |= dict.fromkeys((Op.Decorate, Op.DecorateId, Op.DecorateString, Op.MemberName), 1)
_TOPIC_WORDS |= dict.fromkeys((Op.ExecutionMode, Op.ExecutionModeId), 1)


def match(graph: PairGraph) -> Numbers:
    """For each node its partner in the other module, or `NONE`."""
    firsts, seconds = hashes.exact_pairs(graph)
    if 2 * len(firsts) == graph.size:
        partners = np.empty(graph.size, np.int64)
        partners[firsts], partners[seconds] = seconds, firsts
        return partners
    pairing = Pairing(graph)
    for first, second in zip(firsts.tolist(), seconds.tolist(), strict=True):
        pairing.join(first, second)
    _Matcher(pairing).run()
    return np.array(pairing.partners, np.int64)


class _Matcher:
    def __init__(self, pairing: Pairing) -> None:
        self.pairing = pairing
        self.graph = graph = pairing.graph
        self.functions, self.variables = graph.nodes_of(*OPENERS), graph.nodes_of(*VARIABLES)
        self.declared = (graph.owners == NONE) & ~graph.is_note
        self.shapes, self.opcodes = mix(graph.shapes), mix(graph.opcodes)
        self.uses = np.bincount(graph.used[~graph.is_note[graph.users]], minlength=graph.size)
        is_name = graph.nodes_of(Op.Name)
        is_placed = graph.nodes_of(Op.Line, Op.NoLine, Op.EntryPoint)
        self.names = hashes.notes_on(graph, is_name)
        self.decorations = hashes.notes_on(graph, graph.is_note & ~is_name & ~is_placed)
        labelled = self.shapes + self.names + self.decorations
        self.identities = hashes.deepened(graph, labelled, _TYPE_DEPTH)
        self.structures = hashes.deepened(graph, self.shapes, _TYPE_DEPTH)

    def run(self) -> None:
        pairing = self.pairing
        self._pair_declarations()
        self._prepare_bodies()
        majorities = (self.uses // 2 + 1).tolist()
        steps = (self._by_most_votes, self._by_content, self._by_likeness, self._by_elimination)
        for _ in range(_MAX_ROUNDS):
            while True:
                while pairing.new_functions:
                    self._line_up(*pairing.new_functions.pop())
                pairing.follow_refs(majorities)
                if not pairing.new_functions:
                    break
            left = pairing.partners.count(NONE)
            for step in steps:  # a weaker kind of evidence is heard only if the stronger is silent
                step()
                if pairing.partners.count(NONE) < left:
                    break
            else:
                break
        repair(pairing, [self.names.tolist(), self.decorations.tolist()])
        self._by_content()
        self._pair_notes()

    def _pair_declarations(self) -> None:
        join, declared = self.pairing.join_lone, self.declared
        entries = np.flatnonzero(self.graph.nodes_of(Op.EntryPoint))
        models = [self.graph.words(node) for node in entries.tolist()]
        titles = [int.from_bytes(string_bytes(words[3:])) % (2**61 - 1) for words in models]
        stages = mix(np.array([words[1] for words in models], np.int64))
        for keys in (stages + np.array(titles, np.uint64), stages):
            entered = hashes.gathered(self.graph.size, self.graph.first_refs[entries], keys)
            join(entered, self.functions & (entered != 0))
        anonymous = (self.functions | self.variables) & (self.names == 0) & (self.decorations == 0)
        join(self.identities, declared & ~anonymous)
        join(self.opcodes + self.names, declared & (self.names != 0))
        # Bindings, SpecIds and built-ins tell things apart; the layout of a type does not.
        is_type = self.graph.nodes_of(*type_opcodes(self.graph.batches[0].grammar))
        join(self.opcodes + self.decorations, declared & ~is_type & (self.decorations != 0))
        graph, values = self.graph, declared & ~self.functions & ~self.variables
        sides = zip(graph.batches, np.split(graph.positions, [graph.split]), strict=True)
        nameless = np.concatenate([structural_hashes(batch)[rows] for batch, rows in sides])
        join(nameless, values & (graph.positions != NONE))
        join(self.structures, values)

    def _prepare_bodies(self) -> None:
        """Keys for the instructions of bodies, from the most telling to the least."""
        graph, declared = self.graph, self.declared
        partners = np.array(self.pairing.partners, np.int64)
        pairs = mix(mix(np.minimum(partners, np.arange(graph.size))))
        # Unpaired declarations look alike here, as one may have been edited into the other.
        loose = np.where(declared, np.where(partners == NONE, self.opcodes, pairs), self.shapes)
        self.near = near = hashes.with_refs(graph, self.shapes, loose)
        strict = np.where(partners == NONE, self.structures, pairs)
        own = np.where(declared, strict, self.shapes + self.names)
        deep = hashes.deepened(graph, own, _EXPRESSION_DEPTH, declared)
        used = np.where(declared, strict, hashes.with_users(graph, near, any_slot=True))
        placed = deep + hashes.deepened(graph, used, _EXPRESSION_DEPTH, declared)
        typed = self.shapes + np.append(loose, np.uint64(0))[graph.first_refs]
        self.levels = [
            (lone_items, placed.tolist()),
            (lone_items, deep.tolist()),
            (common_items, near.tolist()),
            (common_items, typed.tolist()),
            (common_items, self.pairing.opcodes),
            (self._replaced, range(graph.size)),
        ]
        self.contexts = hashes.with_users(graph, hashes.with_users(graph, self.identities))
        self.outlines = self._of_bodies(near)
        self.pairing.join_lone(self._of_bodies(deep), self.functions)

    def _of_bodies(self, colours: Colours) -> Colours:
        inside = self.graph.owners != NONE
        return hashes.gathered(self.graph.size, self.graph.owners[inside], colours[inside])

    def _replaced(self, firsts: Sequence[Hashable], seconds: Sequence[Hashable]) -> Pairs:
        """One instruction in the place of another, such as `OpFSub` for `OpFAdd`."""
        match firsts, seconds:
            case [int(first)], [int(second)]:
                alike = (self.graph.ids[first] == 0) == (self.graph.ids[second] == 0)
                return [(0, 0)] if alike and self.pairing.are_akin(first, second) else []
        return []

    def _line_up(self, *functions: int) -> None:
        pairing, code, variables = self.pairing, [], []
        for function in functions:
            body = self.graph.bodies[function]
            marks = zip(body, self.graph.ordered[body.start : body.stop].tolist(), strict=True)
            free = [mark for mark in marks if pairing.partners[mark[0]] == NONE]
            code.append([node for node, ordered in free if ordered])
            variables.append([node for node, ordered in free if not ordered and self.names[node]])
        for pair in align(code[0], code[1], self.levels):
            pairing.join(*pair)
        names = [Counter(self.names[nodes].tolist()) for nodes in variables]
        others = {int(self.names[node]): node for node in variables[1]}
        for node, name in zip(variables[0], self.names[variables[0]].tolist(), strict=True):
            if names[0][name] == names[1][name] == 1:
                pairing.join(node, others[name])

    def _by_most_votes(self) -> None:
        """Variables, functions and twins are what they are used as, if only by a few."""
        for (first, second), _ in self.pairing.votes.most_common():
            if self.pairing.are_free(first, second):
                is_object = self.variables[first] or self.functions[first]
                twins = self.structures[first] == self.structures[second]
                if twins or (is_object and self.opcodes[first] == self.opcodes[second]):
                    self.pairing.join_if_fit(first, second)

    def _by_content(self) -> None:
        """What is equal but unused, or has moved. Twins go by their surroundings if they can."""
        graph, shapes = self.graph, self.pairing.shapes
        trivial = graph.ordered & ((graph.first_refs == NONE) | graph.nodes_of(Op.Line))
        among = ~graph.is_note & ~trivial
        for colours in (self.contexts, self.names + self.decorations, np.uint64(0)):
            hints = (self.outlines + colours).tolist()
            self.pairing.join_by_key(among, list(zip(shapes, hints, strict=True)).__getitem__)

    def _by_likeness(self) -> None:
        """Functions that nothing names or calls alike, by the instructions that they share."""
        graph = self.graph
        contents = {
            function: set(self.near[function : graph.bodies[function].stop].tolist())
            for function in np.flatnonzero(self.functions & self.pairing.unpaired()).tolist()
        }
        having: dict[int, list[int]] = defaultdict(list)
        for function, keys in contents.items():
            for key in keys if function >= graph.split else ():
                having[key].append(function)
        scores = []
        for function, keys in contents.items():
            shared = [having[key] for key in keys if key in having and function < graph.split]
            telling = nsmallest(_TELLING_KEYS, shared, key=len)
            hits = Counter(other for others in telling for other in others[:_MAX_SHARING])
            for other, _ in hits.most_common(4):
                common = len(keys & contents[other])
                scores.append((-common / len(keys | contents[other]), function, other))
        for score, function, other in sorted(scores):
            if -score >= _LEAST_LIKENESS:
                self.pairing.join_if_fit(function, other)

    def _by_elimination(self) -> None:
        """Declarations that half of their uses agree on, or that are the last of their kind."""
        for (first, second), votes in self.pairing.votes.items():
            if 2 * votes >= max(self.uses[first], self.uses[second]) and self.declared[first]:
                self.pairing.join_if_fit(first, second)
        opcode_of, among = self.pairing.opcodes.__getitem__, self.declared & ~self.functions
        self.pairing.join_by_key(among & (self.uses == 0), opcode_of, refs=slice(1), lone=True)
        self.pairing.join_lone(self.identities, self.declared)

    def _pair_notes(self) -> None:
        graph, pairing = self.graph, self.pairing

        def topic(node: int) -> Hashable:
            opcode = pairing.opcodes[node]
            return opcode, *graph.words(node)[2 : 2 + _TOPIC_WORDS.get(opcode, 0)]

        pairing.join_by_key(graph.is_note, pairing.shapes.__getitem__)
        about_one = graph.is_note & (graph.first_refs != NONE)
        entries = graph.nodes_of(Op.EntryPoint)
        pairing.join_by_key(entries, pairing.shapes.__getitem__, refs=slice(1))
        pairing.join_by_key(about_one, topic, refs=slice(1))
        single = graph.nodes_of(Op.MemoryModel, Op.Source, Op.SourceContinued, Op.EntryPoint)
        pairing.join_by_key(single, pairing.opcodes.__getitem__, refs=slice(0), lone=True)
