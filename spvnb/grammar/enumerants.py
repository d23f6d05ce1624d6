"""Enumerants by attribute, as `Op` has opcodes: `Storage.Uniform` is that enumerant's value."""

from spvnb.grammar import enumerant


class _Enumerants:
    def __init__(self, kind: str) -> None:
        self._kind = kind

    def __getattr__(self, name: str) -> int:
        try:
            setattr(self, name, value := enumerant(self._kind, name))
        except KeyError:
            raise AttributeError(f"there is no {self._kind} {name}") from None
        return value


Decoration, Storage, Dim, Mode, BuiltIn = map(
    _Enumerants, ("Decoration", "StorageClass", "Dim", "ExecutionMode", "BuiltIn")
)

DEVICE_STORAGE = (
    *(Storage.StorageBuffer, Storage.PhysicalStorageBuffer, Storage.AtomicCounter, Storage.Image),
    *(Storage.CrossWorkgroup, Storage.DeviceOnlyINTEL, Storage.HostOnlyINTEL),
)
"""Memory that the application binds and the code may write."""
READ_ONLY_STORAGE = (
    *(Storage.UniformConstant, Storage.Input, Storage.PushConstant),
    Storage.ShaderRecordBufferKHR,
)
