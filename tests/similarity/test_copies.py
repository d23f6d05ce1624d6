"""The share of duplicates on a corpus' card, against `unique`."""

from helpers.populations import corpus_of

import spvnb
from spvnb.similarity.copies import count_copies


def test_the_card_counts_what_unique_drops():
    examples = spvnb.examples()
    corpus = spvnb.concat({"a": examples, "b": examples.sample(54)})
    copies = len(corpus) - len(corpus.unique())
    assert f"<b>{copies / len(corpus):.1%}</b> exact duplicates ({copies})" in corpus._repr_html_()
    assert "<b>0%</b> exact duplicates<" in corpus.unique()._repr_html_()
    assert "duplicates" not in corpus.select([])._repr_html_()


def test_equal_sums_of_words_are_no_copies_and_batches_make_no_difference():
    first, second = (corpus_of(rows) for rows in ([[1, 0, 0, 0, 0, 1]], [[1, 0, 0, 0, 0, 1]] * 2))
    data = first[0].to_bytes()
    swapped = spvnb.load({"swapped.spv": data[:20] + data[24:] + data[20:24]})
    assert count_copies([*first._batches, *swapped._batches]) == 0
    assert count_copies([*first._batches, *swapped._batches, *second._batches]) == 2
