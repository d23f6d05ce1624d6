"""Summary cards."""

from spvnb.api.base import CorpusBase, ModuleBase


class ModuleCard(ModuleBase):
    pass


class CorpusCard(CorpusBase):
    pass
