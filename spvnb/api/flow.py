"""Control flow and data flow."""

from spvnb.api.base import ModuleBase, Modules


class FlowTables(Modules):
    pass


class ModuleFlow(ModuleBase):
    pass
