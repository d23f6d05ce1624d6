"""Statistics."""

from spvnb.api.base import Modules


class Counted(Modules):
    pass
