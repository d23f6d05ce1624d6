"""Held-out figures, against a slow chain that is written from the definitions with fractions."""

import math
from collections import Counter, defaultdict
from fractions import Fraction
from functools import partial

import numpy as np
import pandas as pd
import pytest
from handmade import binary, op
from helpers.figure_checks import SETTINGS, faults_under
from hypothesis import given
from hypothesis import strategies as st
from matplotlib import pyplot
from pandas.testing import assert_frame_equal, assert_series_equal

import spvnb
from spvnb.stats import smoothing

LETTERS = {"n": "Nop", "l": "NoLine", "r": "Return", "k": "Kill", "u": "Unreachable"}
TEXTS = st.lists(st.text("nlrk", min_size=12, max_size=30), min_size=1, max_size=3)


def corpus_of(*texts):
    return spvnb.load(
        {f"{at}": binary(*(op(LETTERS[c]) for c in text)) for at, text in enumerate(texts)}
    )


def opcodes_of(corpus):
    return [module.instructions["opcode"].tolist() for module in corpus]


def steps_of(sequences, order, gap):
    for sequence in sequences:
        for start in range(len(sequence) - order * (gap + 1)):
            *context, following = sequence[start :: gap + 1][: order + 1]
            yield tuple(context), following


def slow_evaluate(train, test, order, gap, top):
    after = defaultdict(Counter)
    for context, following in steps_of(train, order, gap):
        for start in range(order + 1):
            after[context[start:]][following] += 1
    known = sorted(after[()])

    def chance(context, opcode):
        seen = after[context]
        if not context:
            return Fraction(seen[opcode] + 1, seen.total() + len(seen) + 1)
        shorter = chance(context[1:], opcode)
        if not seen:
            return shorter
        return (seen[opcode] + len(seen) * shorter) / (seen.total() + len(seen))

    rows = []
    for context, following in steps_of(test, order, gap):
        chances = {opcode: chance(context, opcode) for opcode in known}
        assert sum(chances.values()) + chance(context, "any other") == 1
        guesses = sorted(known, key=chances.get, reverse=True)
        hits = {f"top_{k}": following in guesses[:k] for k in top}
        bits = -math.log2(chance(context, following))
        rows.append({"bits": bits, **hits, "unseen": following not in known})
    return {**pd.DataFrame(rows).mean(), "instructions": len(rows)}


@given(TEXTS, st.lists(st.text("nlrku", max_size=20)), st.integers(0, 4), st.integers(0, 1))
def test_any_order_and_gap_agree_with_the_slow_chain(train, test, order, gap):
    train, test = corpus_of(*train), corpus_of("nlrkunlrku", *test)
    wanted = slow_evaluate(opcodes_of(train), opcodes_of(test), order, gap, [1, 2, 9])
    assert train.markov(order, gap).evaluate(test, top=[1, 2, 9]).to_dict() == pytest.approx(wanted)


def test_real_modules_agree_with_the_slow_chain_when_worked_in_pieces(examples, monkeypatch):
    monkeypatch.setattr(smoothing, "_CELLS_AT_ONCE", 1000)
    train, test = examples.sample(12, seed=1), examples["glsl/blur.frag.spv"]
    wanted = slow_evaluate(opcodes_of(train), opcodes_of([test]), 3, 0, [1, 5])
    assert train.markov(3).evaluate(test).to_dict() == pytest.approx(wanted)


@given(TEXTS, st.text("nlrku", max_size=4))
def test_the_chances_after_any_context_add_up_to_one(train, context):
    chain = corpus_of(*train).markov(len(context))
    known = [c for c in LETTERS if f"Op{LETTERS[c]}" in set(chain.counts["next_opcode"])]
    outcomes = corpus_of(*(context + letter for letter in [*known, "u"]))
    assert np.exp2(-chain.evaluate(outcomes, by="module")["bits"]).sum() == pytest.approx(1)


def test_groups_add_up_to_the_whole_and_modules_are_their_surprise(examples):
    train, test = examples.split()
    chain = train.markov(2)
    whole, groups = chain.evaluate(test), chain.evaluate(test, by=["language", "folder"])
    assert groups["instructions"].sum() == whole["instructions"]
    for name in ("bits", "top_1", "top_5"):
        assert np.average(groups[name], weights=groups["instructions"]) == pytest.approx(
            whole[name]
        )
    assert chain.evaluate(test, by="module")["bits"].to_dict() == chain.surprise(test).to_dict()


def test_a_scan_gives_what_a_corpus_gives(examples, tmp_path):
    train, test = examples.split()
    test.write(tmp_path)
    chain, sides = train.markov(2, debug=False), (spvnb.load(tmp_path), spvnb.scan(tmp_path))
    assert_series_equal(*(chain.evaluate(side) for side in sides))
    assert_frame_equal(*(chain.evaluate(side, by="language") for side in sides))


def test_a_chain_without_debug_instructions_passes_over_them_in_the_test_too():
    chain = corpus_of("nlrnllrk").markov(debug=False)
    plain = corpus_of("nrnrk").markov()
    assert_frame_equal(chain.counts, plain.counts)
    assert_series_equal(chain.evaluate(corpus_of("lnlrl")), plain.evaluate(corpus_of("nr")))
    assert_series_equal(
        chain.surprise(corpus_of("lnl", "rllk")), plain.surprise(corpus_of("n", "rk"))
    )
    assert "without debug" in repr(chain)
    assert "without debug" in chain._repr_html_()


def test_entropy_is_called_a_training_figure():
    chain = corpus_of("nnlnnln").markov()
    assert "0.67 bits per instruction in training" in repr(chain)
    assert "bits per instruction in training" in chain._repr_html_()


def test_what_cannot_be_evaluated_is_refused():
    corpus = corpus_of("nlr")
    with pytest.raises(spvnb.SpirvError, match="the chain is empty"):
        corpus.markov(3).evaluate(corpus_of("nlrnlr"))
    for short in (corpus_of("n"), corpus.sample(0)):
        with pytest.raises(spvnb.SpirvError, match="nothing to predict"):
            corpus.markov().evaluate(short)
    with pytest.raises(spvnb.SpirvError, match="top must be a whole number from 1, not 0"):
        corpus.markov().evaluate(corpus, top=[1, 0])
    with pytest.raises(TypeError, match="evaluate takes a module, corpus or scan, not a tuple"):
        corpus.markov().evaluate((corpus, corpus))


def test_the_plot_draws_what_each_order_gives(examples):
    train, test = examples.sample(30).split()
    ax = train.plot.held_out(test, orders=[3, 0, 1], debug=False, figsize=(3.3, 2.4))
    chains = [train.markov(order, debug=False) for order in (0, 1, 3)]
    held = [chain.evaluate(test).bits for chain in chains]
    assert {line.get_label(): line.get_xydata().T.tolist() for line in ax.lines} == {
        "held out": [[0, 1, 3], held],
        "training entropy": [[0, 1, 3], [chain.entropy for chain in chains]],
    }
    assert any(text.get_text().startswith(f"{min(held):.2f} at order") for text in ax.texts)
    for orders in ([], 4, [-1]):
        with pytest.raises(spvnb.SpirvError, match="whole number"):
            train.plot.held_out(test, orders=orders)
    with pytest.raises(spvnb.SpirvError, match="not about what was executed"):
        examples["glsl/reduce.comp.spv"].run(seed=1).plot.held_out(test)


def test_the_plot_fits_in_every_style(examples):
    train, test = examples.sample(30).split()
    plot = partial(train.plot.held_out, test, orders=range(5))
    assert {name: found for name in SETTINGS if (found := faults_under(name, plot))} == {}
    pyplot.close("all")
