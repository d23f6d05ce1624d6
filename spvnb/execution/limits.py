"""What a run is held to, and the sizes that it assumes."""

from spvnb.support.errors import SpirvError

MAX_STEPS = 1_000_000
MAX_BYTES = 1 << 30
"""Of all variables, buffers and images together, and again of the values of one wave."""
MAX_INVOCATIONS = 1 << 24
MAX_PRINTED_LINES = 100_000
RUNTIME_LENGTH = 64
"""Of a runtime array that the user gives no length."""


class StepLimitError(SpirvError):
    """An invocation has not ended after as many steps as the run allows."""


def check_bytes(count: int, what: str) -> None:
    if count > MAX_BYTES:
        raise SpirvError(f"{what} would take {count:,} bytes; the memory limit is {MAX_BYTES:,}")


def unsupported(what: str) -> SpirvError:
    return SpirvError(f"running {what} is not supported")
