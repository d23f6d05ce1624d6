"""Labelling a corpus does not make it hold on to columns several times its size."""

import spvnb


def test_the_table_of_modules_leaves_no_columns_behind():
    corpus = spvnb.examples()
    corpus.assign(own=1).groupby("stages")
    assert corpus.modules.stages.nunique() > 3
    assert [batch.cache for batch in corpus._batches] == [{}] * len(corpus._batches)
