"""Edits, each of which returns a new module."""

from spvnb.api.base import ModuleBase


class ModuleEdits(ModuleBase):
    pass
