"""Reflection of a module or a corpus."""

from spvnb.api.base import CorpusBase, ModuleBase


class ModuleReflect(ModuleBase):
    pass


class CorpusReflect(CorpusBase):
    pass
