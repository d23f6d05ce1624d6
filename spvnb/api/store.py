"""Saving and exporting a corpus."""

from spvnb.api.base import CorpusBase


class CorpusStore(CorpusBase):
    pass
