"""The bytes that a Vulkan application gives for specialization constants, read by their types."""

import math
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from spvnb.binary import numbers
from spvnb.binary.batch import Batch
from spvnb.grammar import Op
from spvnb.ir.constant_table import constant_texts_at
from spvnb.ir.constants import scalar_values, spec_constants
from spvnb.ir.folding import Scalar
from spvnb.ir.names import names_at
from spvnb.ir.type_names import spell_types

SpecializationData = tuple[tuple[int, bytes], ...]
"""Each SpecId with its bytes, in the order of the ids."""
_BOOL = -1


class Constant(NamedTuple):
    """What a module declares under one SpecId."""

    name: str | None
    type: str | None
    default: float
    default_text: str | None
    formats: tuple[int, ...]
    """Of each constant that has the id. glslang writes two for one that sizes a workgroup too."""

    def value(self, data: bytes) -> Scalar | None:
        """None if the bytes are not a value of its type, or not the same one of all its types."""
        values = [_value(each, data) for each in self.formats]
        return values[0] if all(each == values[0] for each in values[1:]) else None


Constants = Mapping[int, Constant]


def constants_by_module(batch: Batch) -> dict[str, Constants]:
    """By name, for the modules that have specialization constants."""
    rows, spec_ids = spec_constants(batch)
    types = batch.definition_at(rows, 0)
    found: dict[str, dict[int, Constant]] = {}
    for module, spec_id, is_number, number_format, name, held, default, text in zip(
        batch.modules_at(rows).tolist(),
        spec_ids.tolist(),
        batch.has_opcode(rows, Op.SpecConstant).tolist(),
        batch.contexts[rows].tolist(),
        names_at(batch, rows).to_pylist(),
        spell_types(batch, {}, types).at(types).to_pylist(),
        scalar_values(batch, rows).tolist(),
        constant_texts_at(batch, rows).to_pylist(),
        strict=True,
    ):
        constants = found.setdefault(batch.names[module], {})
        first = constants.get(spec_id, Constant(name, held, default, text, ()))
        formats = (*first.formats, number_format if is_number else _BOOL)
        constants[spec_id] = first._replace(name=first.name or name, formats=formats)
    return dict(found)


def merged(parts: Iterable[dict[str, Constants]]) -> dict[str, Constants]:
    return {name: constants for part in parts for name, constants in part.items()}


def settable_values(constants: Constants, data: SpecializationData) -> dict[int, Scalar]:
    """What `specialized` takes. As in Vulkan, an id that the module lacks has no effect."""
    values = ((key, constants[key].value(given)) for key, given in data if key in constants)
    return {key: value for key, value in values if value is not None}


def misfits(constants: Constants, data: SpecializationData) -> Iterator[str]:
    """Why each value that the module has a constant for, and that is not settable, is not."""
    for key, given in data:
        if (constant := constants.get(key)) and constant.value(given) is None:
            bits = value_text(None, given)
            if _value(constant.formats[0], given) is None:
                yield f"constant {key} is {constant.type}, but is given {len(given)} bytes ({bits})"
            else:
                yield f"the constants with the id {key} differ in type, and in what {bits} means"


def value_text(constant: Constant | None, data: bytes) -> str:
    """The value, or else its bits in hex with two digits for each byte."""
    value, bits = constant.value(data) if constant else None, int.from_bytes(data, "little")
    if constant is None or value is None or math.isnan(value):
        return f"0x{data[::-1].hex()}"
    if isinstance(value, bool):
        return str(value).lower()
    return numbers.number_text(constant.formats[0], bits)


def specialization_text(constants: Constants, data: SpecializationData) -> str | None:
    """Such as `0=128, 2=0.5, 3=true`."""
    return (
        ", ".join(f"{key}={value_text(constants.get(key), given)}" for key, given in data) or None
    )


def _value(number_format: int, data: bytes) -> Scalar | None:
    if number_format == _BOOL:  # Vulkan wants four bytes, but the meaning of one is plain too.
        return any(data) if data else None
    dtype = numbers.format_dtype(number_format)
    if dtype is None or dtype.itemsize != len(data):
        return None
    return numbers.number_value(number_format, int.from_bytes(data, "little"))
