"""Markov chains, on sequences small enough to work out."""

import math
from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
from handmade import binary, op
from hypothesis import given
from hypothesis import strategies as st

import spvnb

LETTERS = {"n": "Nop", "l": "NoLine", "r": "Return"}


def corpus_of(*texts):
    return spvnb.load(
        {f"{at}": binary(*(op(LETTERS[c]) for c in text)) for at, text in enumerate(texts)}
    )


@given(
    st.lists(st.text("nlr", max_size=30), min_size=1, max_size=4),
    st.integers(0, 7),
    st.integers(0, 2),
)
def test_counts_of_any_order_and_gap(texts, order, gap):
    wanted = Counter(
        tuple(f"Op{LETTERS[c]}" for c in text[start :: gap + 1][: order + 1])
        for text in texts
        for start in range(len(text) - order * (gap + 1))
    )
    table = corpus_of(*texts).markov(order, gap).counts.iloc[:, : order + 2]
    assert {row[:-1]: row[-1] for row in table.itertuples(index=False)} == wanted


def test_matrix_entropy_and_stationary_of_two_states():
    chain = corpus_of("nnlnnln").markov()
    assert chain.matrix.loc["OpNop"].to_dict() == {"OpNoLine": 0.5, "OpNop": 0.5}
    assert chain.entropy == pytest.approx(4 / 6)
    assert chain.stationary().to_dict() == pytest.approx({"OpNop": 2 / 3, "OpNoLine": 1 / 3})


def test_a_cycle_and_a_dead_end_still_settle():
    assert list(corpus_of("nlnln").markov().stationary()) == pytest.approx([0.5, 0.5])
    assert list(corpus_of("nlr").markov().stationary()) == pytest.approx([1 / 3] * 3)
    assert corpus_of("nlr").markov().sample(5) == [
        "OpNop",
        "OpNoLine",
        "OpReturn",
        "OpNop",
        "OpNoLine",
    ]


def test_the_stationary_distribution_is_fixed_by_the_matrix(examples):
    chain = examples.markov()
    matrix = chain.matrix
    shares = chain.stationary().reindex(matrix.index)
    assert np.allclose(matrix.sum(axis=1), 1)
    assert np.allclose((shares @ matrix)[matrix.index], shares, atol=1e-8)


def test_samples_are_seeded_and_take_only_steps_that_were_seen(examples):
    chain = examples.markov()
    walk = chain.sample(500, seed=3)
    assert walk == chain.sample(500, seed=3) != chain.sample(500, seed=4)
    assert walk[0] == "OpCapability"
    assert all(chain.matrix.at[a, b] > 0 for a, b in set(pairwise(walk[:80])))


def test_surprise_is_smoothed_by_witten_bell():
    chain = corpus_of("nlnln").markov()
    # Alone, OpNoLine has (2 + 1) / (4 + 2 + 1); after OpNop, (2 + 1 * that) / (2 + 1).
    seen, unseen = (2 + 3 / 7) / 3, (0 + 1 / 7) / 3
    surprise = chain.surprise(corpus_of("nl", "nr", "n"))
    assert list(surprise) == pytest.approx(
        [-math.log2(seen), -math.log2(unseen), math.nan], nan_ok=True
    )


@pytest.mark.parametrize("order", [0, 1, 2])
def test_every_order_can_be_shown(examples, order):
    chain = examples.markov(order)
    assert f"{chain.entropy:.2f}" in chain._repr_html_()
    assert chain.graph(top=6).to_networkx().number_of_nodes() >= 6
    assert chain.plot(top=5).get_title("left") == "What follows what"
    assert len(chain.sample(7, seed=0)) == 7
    assert chain.stationary().sum() == pytest.approx(1)
