"""Interactive explorers."""

from spvnb.api.base import CorpusBase, ModuleBase


class ModuleExplore(ModuleBase):
    pass


class CorpusExplore(CorpusBase):
    pass
