"""Remapping, fingerprints and compression."""

from spvnb.api.base import CorpusBase, ModuleBase


class ModuleRemap(ModuleBase):
    pass


class CorpusRemap(CorpusBase):
    pass
