"""Patterns cut at random from real code find what trying everything finds."""

import random
from collections import Counter

import pytest
from helpers.brute_force import ANY, GAP, Listing, spelt

import spvnb


def random_term(chance, listing, line, names, depth):
    """A term that is like this line. One id tends to get one variable."""
    if depth > 2 or line.name.startswith(("OpType", "OpFunction")) or chance.random() < 0.2:
        return ("op", line.name, None)
    operands = []
    for word in line.operands[: chance.choice([1, 2, 2, 3])]:
        if not (word.startswith("%") or word.isdecimal()) or line.name == "OpConstant":
            break
        source, roll = listing.defined.get(word), chance.random()
        term = ANY
        if roll < 0.5 and source and source.name != "OpLabel":
            term = random_term(chance, listing, source, names, depth + 1)
        if values := [value for value in (1, 2, 5) if listing.has_value(word, value)]:
            term = ("value", values[0])
        if chance.random() < 0.5 and source:
            term = ("var", names.setdefault(word, chance.choice("abcde")), term)
        operands.append(term)
    if chance.random() < 0.2:
        operands[:2] = operands[1::-1]
    return ("op", line.name, operands)


def random_pattern(chance, listing):
    code = [listing.lines[at] for at in listing.visible if listing.lines[at].block]
    at, names, steps = chance.randrange(len(code) - 20), {}, []
    for number in range(chance.choice([1, 1, 2, 3, 4])):
        if number and steps.count(GAP) < 2 and chance.random() < 0.6:
            steps.append(GAP)
            at += chance.randrange(4)
        term = random_term(chance, listing, code[at], names, 0)
        if chance.random() < 0.15:
            term = ANY
        elif chance.random() < 0.15:
            term = ("or", term, ("op", "OpLoad", [ANY]))
            if "=" in spelt(term):  # a variable that crosses a gap must be in each alternative
                term = term[1]
        if code[at].result and chance.random() < 0.4:
            term = ("var", names.setdefault(code[at].result, chance.choice("abcde")), term)
        steps.append(term)
        at += 1
    return steps


def assert_agree(sample, listings, steps, commutative):
    hits = sample.search(" ".join(map(spelt, steps)), commutative=commutative)
    expected = {
        (name, first): last
        for name, listing in listings.items()
        for first, last in listing.hits(steps, commutative).items()
    }
    assert list(zip(hits.module, hits.position, strict=True)) == list(expected), steps
    for positions, last in zip(hits.positions, expected.values(), strict=True):
        assert str(last) in positions.split(), steps
    return len(hits)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.filterwarnings("ignore:in this pattern only")
def test_random_patterns(sample, listings, seed):
    chance, found = random.Random(seed), 0
    for _ in range(40):
        steps = random_pattern(chance, chance.choice(list(listings.values())))
        found += assert_agree(sample, listings, steps, chance.random() < 0.7) > 0
    assert found > 20


def variable(name, term=ANY):
    return ("var", name, term)


def op(name, *operands):
    return ("op", name, list(operands))


A, B = variable("a"), variable("b")


@pytest.mark.parametrize(
    "steps",
    [
        [op("OpStore", A), GAP, variable("b", op("OpLoad", A)), GAP, op("OpFMul", B)],
        [op("OpLoad"), GAP, variable("a", op("OpLoad")), GAP, op("OpStore", ANY, op("OpFMul", A))],
        [op("OpFMul", A, B), GAP, op("OpFMul", B)],
        [op("OpFMul", op("OpFMul", A, B), B)],
        [("or", op("OpFMul", A), op("OpFSub", B, A)), GAP, op("OpFAdd", op("OpFMul", A))],
    ],
    ids=lambda steps: " ".join(map(spelt, steps)),
)
@pytest.mark.parametrize("at_once", [3, 1000])
def test_bindings_that_need_a_second_try(sample, listings, steps, at_once, monkeypatch):
    monkeypatch.setattr("spvnb.search.sequences._MOST_AT_ONCE", at_once)
    assert assert_agree(sample, listings, steps, commutative=True)


def function_lines(listing):
    lines = [listing.lines[at] for at in listing.visible]
    return [line for line in lines if line.block]


@pytest.mark.parametrize("n", [1, 2, 3, 12])
def test_ngrams(sample, listings, n):
    expected = Counter()
    for listing in listings.values():
        names = [line.name for line in function_lines(listing)]
        expected.update(" ".join(names[at : at + n]) for at in range(len(names) - n + 1))
    table = sample.stats.ngrams(n)
    assert dict(zip(table.ngram, table["count"], strict=True)) == expected
    for ngram, count in table[["ngram", "count"]].head(3).to_numpy():
        assert sample.search(ngram).function.notna().sum() == count


@pytest.mark.parametrize("declarations", [False, True])
def test_producers(sample, listings, declarations):
    expected = Counter()
    for listing in listings.values():
        for line in function_lines(listing):
            for source in filter(None, map(listing.defined.get, line.operands)):
                if source.type and source.name != "OpFunction" and (source.block or declarations):
                    expected[source.name, line.name] += 1
    table = sample.stats.producers(declarations=declarations)
    assert table.set_index(["producer", "consumer"])["count"].to_dict() == expected


def stripped_names(module):
    text = module.remap(spvnb.Remap.STRIP).disassemble(raw_ids=True, header=False)
    listing = Listing(str(text))
    return [listing.lines[at].name for at in listing.visible]


def test_similarity(sample):
    def pairs(name):
        names = stripped_names(sample[name])
        return Counter(zip([None, *names], names, strict=False))

    model = pairs("glsl/pbr.frag.spv")
    table = sample.similar("glsl/pbr.frag.spv")
    assert len(table) == len(sample) - 1
    assert table.similarity.is_monotonic_decreasing
    for name, similarity in zip(table.module, table.similarity, strict=True):
        assert similarity == (model & pairs(name)).total() / (model | pairs(name)).total()


def test_opcode_features(sample):
    for name, row in sample.features("opcode").iterrows():
        names = [f"opcode:{each}" for each in stripped_names(sample[name])]
        assert row[row > 0].to_dict() == Counter(names)
