"""Modules as text: listings, words and validation."""

from spvnb.api.base import CorpusBase, ModuleBase


class ModuleText(ModuleBase):
    pass


class CorpusText(CorpusBase):
    pass
