"""A module's graphs."""

from spvnb.api.base import ModuleBase


class ModuleDrawing(ModuleBase):
    pass
