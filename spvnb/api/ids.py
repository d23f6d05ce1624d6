"""What ids mean: definitions, uses, types, constants and decorations."""

from spvnb.api.base import ModuleBase, Modules


class IdTables(Modules):
    pass


class ModuleIds(ModuleBase):
    pass
