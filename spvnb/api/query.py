"""Searching and relating the modules of a corpus."""

from spvnb.api.base import CorpusBase, Modules


class Searchable(Modules):
    pass


class CorpusQuery(CorpusBase):
    pass
