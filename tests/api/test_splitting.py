from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import spvnb
from spvnb.api.splitting import held_out


@pytest.fixture(scope="module")
def corpus():
    examples = spvnb.examples()
    return spvnb.concat({"plain": examples, "remapped": examples.sample(40).remap()})


def names(corpus):
    return list(corpus.modules.index)


def test_twins_stay_on_one_side(corpus):
    train, test = corpus.split(test=0.25, seed=3)
    assert sorted(names(train) + names(test)) == names(corpus)
    assert abs(len(test) - len(corpus) / 4) <= 0.5
    assert set(train.fingerprints).isdisjoint(test.fingerprints)
    train, test = corpus.split(test=0.25, group="module", seed=3)
    assert not set(train.fingerprints).isdisjoint(test.fingerprints)


def test_a_group_is_a_column_or_a_series_in_any_order(corpus):
    family = corpus.families()
    train, test = corpus.split(test=30, group=family[::-1])
    assert len(test) == 30
    assert set(family[names(train)]).isdisjoint(family[names(test)])
    again = corpus.join(family).split(test=30, group="family")[1]
    assert names(again) == names(test)
    assert "family" in again.modules


def test_the_seed_decides(corpus):
    first, again, other = (names(corpus.split(seed=seed)[1]) for seed in (1, 1, 2))
    assert first == again != other


def test_a_side_is_empty_only_on_request(corpus):
    assert [len(part) for part in corpus.split(0)] == [len(corpus), 0]
    assert [len(part) for part in corpus.split(1.0)] == [0, len(corpus)]
    assert len(corpus.split(1, group="folder")[1]) == 40
    assert [len(part) for part in corpus.select([]).split()] == [0, 0]


def grouped(sizes):
    indices = np.arange(sum(sizes))
    return list(map(str, indices)), [g.tolist() for g in np.split(indices, np.cumsum(sizes)[:-1])]


@given(st.lists(st.integers(1, 12), min_size=2, max_size=8), st.floats(0.01, 0.99), st.integers(0))
def test_no_choice_of_groups_comes_nearer(sizes, share, seed):
    wanted, (labels, groups) = share * sum(sizes), grouped(sizes)
    held = held_out(labels, groups, wanted, seed)
    totals = {sum(some) for count in range(1, len(sizes)) for some in combinations(sizes, count)}
    assert abs(len(held) - wanted) == min(abs(total - wanted) for total in totals)
    assert all(held.issuperset(group) or held.isdisjoint(group) for group in groups)


def test_large_and_small_groups_have_the_same_chance():
    labels, groups = grouped([1] * 60 + [2] * 10 + [5] * 4 + [10] * 2)
    draws = [held_out(labels, groups, 30, seed) for seed in range(400)]
    chances = [np.mean([group[0] in held for held in draws]) for group in groups]
    assert chances == pytest.approx([0.25] * len(groups), abs=0.09)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"test": 1.5}, "a share from 0 to 1 or a count up to"),
        ({"test": 10**6}, "a count up to"),
        ({"test": "20%"}, "not '20%'"),
        ({"test": float("nan")}, "not nan"),
        ({"seed": -1}, "seed must be"),
        ({"group": "foldr"}, "did you mean 'folder'"),
        ({"group": pd.Series({"a": 1})}, "there is no value for"),
        ({"group": 3}, "not by int"),
        ({"group": lambda modules: modules.bound > 0}, "are in one group"),
    ],
)
def test_what_cannot_be_done_is_named(corpus, arguments, message):
    with pytest.raises(spvnb.SpirvError, match=message):
        corpus.split(**arguments)
