"""Explanations for people who are learning SPIR-V."""

from spvnb.api.base import ModuleBase


class ModuleLearn(ModuleBase):
    pass
