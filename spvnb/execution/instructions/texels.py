"""Image instructions: from a handle to its texture and sampler, which may differ between lanes."""

from functools import partial
from typing import Any

import numpy as np

from spvnb.execution import quads
from spvnb.execution.code import Compute
from spvnb.execution.composites import mapped, spread, take, zero
from spvnb.execution.images.instructions import image_evaluator
from spvnb.execution.instructions.across_lanes import check_quads
from spvnb.execution.instructions.sites import Builder, Site
from spvnb.execution.layout import ADDRESS
from spvnb.execution.wave import Wave, grouped
from spvnb.grammar.computing import takes_derivative
from spvnb.ir.semantics.values import Array, Numeric

_SAMPLER_BITS = np.uint64(0xFFFFFFFF)


def _by_handle(handles: Array, entries: Array | None = None) -> list[tuple[int, Array | None]]:
    """Each handle of some entries, with those that have it; None stands for all entries."""
    if entries is not None:
        handles = take(handles, entries)
    if len(handles) == 1 or (handles == handles[0]).all():
        return [(int(handles[0]), entries)]
    return [(key, own if entries is None else entries[own]) for key, own in grouped(handles)]


def _report(wave: Wave, number: int, entries: Array | None, outside: Array | None) -> None:
    """`outside` None means that there is no such image."""
    name = wave.memory.name(number)
    if outside is None:
        wave.report("out_of_bounds", entries, "uses a descriptor with an index out of range", name)
    elif outside.any():
        chosen = np.arange(len(wave.lanes)) if entries is None else entries
        chosen = chosen[spread(outside, len(chosen))]
        wave.report("out_of_bounds", chosen, f"names a texel that {name} does not have", name)


def _image(site: Site) -> Compute | None:
    is_write, of = site.name == "OpImageWrite", site.operand_type(0)
    result = None if is_write else site.value_type
    kind = site.context.batch.grammar.kinds["ImageOperands"]
    evaluate = image_evaluator(site.name, result, kind.names_in(sum(site.literals[:1])))
    if evaluate is None:
        return None
    is_implicit = takes_derivative(f"Image:{site.name}")
    is_attachment = site.types.image_type(of).dim == "SubpassData" and "Read" in site.name

    texel = site.types.value_type(site.operand_type(2)) if result is None else result
    is_integer = isinstance(texel, Numeric) and texel.dtype.kind != "f"
    as_integers = None if "Query" in site.name else is_integer

    def compute(wave: Wave, handles: Array, *operands: Array) -> Any:
        writers, value = None, None if result is None else zero(result)
        if is_implicit:
            check_quads(wave)
        if is_attachment:
            operands = (operands[0][:2] + wave.pixels().astype(operands[0].dtype), *operands[1:])
        wave.record.wrote_to_device |= is_write
        if is_write and wave.helpers is not None:
            writers = np.flatnonzero(~wave.helpers[wave.lanes])
            if not len(writers):
                return operands[1]
        for handle, entries in _by_handle(handles, writers):
            texture = wave.memory.texture(handle >> 32, as_integers=as_integers)
            if texture is None:
                _report(wave, handle >> 32, entries, None)
                continue
            differences = partial(quads.differences, wave.slots[wave.lanes])
            # Derivatives need the neighbours' coordinates, whichever image those use.
            own = operands if entries is None or is_implicit else take(operands, entries)
            sampler = wave.memory.sampler(handle & 0xFFFFFFFF)
            part, outside = evaluate(texture, sampler, differences, *own)
            if outside is not None:
                _report(wave, handle >> 32, entries, outside)
            if entries is None or part is None:
                value = part
            else:
                part = take(part, entries) if is_implicit else part
                value = mapped(partial(_merged, len(wave.lanes), entries), value, part)
        return operands[1] if is_write else value

    return compute


def _merged(lanes: int, entries: Array, whole: Array, part: Array) -> Array:
    whole = whole if whole.shape[-1] == lanes else spread(whole, lanes).copy()
    whole[..., entries] = part
    return whole


def _texel_pointer(site: Site) -> Compute:
    bits = site.context.variables.offset_bits

    def compute(wave: Wave, image: Array, coordinate: Array, sample: Array) -> Array:
        addresses = spread(image | np.uint64(1 << bits - 1), len(wave.lanes)).copy()
        for address, entries in _by_handle(image):
            texture = None if address % (1 << bits) else wave.memory.texture(address >> bits)
            if texture is not None:
                chosen = np.arange(len(addresses)) if entries is None else entries
                places, outside = texture.texel_pointer(*take((coordinate, sample), chosen))
                inside = (places * texture.flat.itemsize).astype(ADDRESS) + np.uint64(address)
                addresses[chosen] = np.where(outside, addresses[chosen], inside)
        return addresses

    return compute


BUILDERS: dict[str, Builder] = {
    r"OpSampledImage": lambda site: (
        lambda _, image, sampler: image & ~_SAMPLER_BITS | sampler & _SAMPLER_BITS
    ),
    r"OpImage": lambda site: lambda _, handle: handle,
    r"OpImageSparseTexelsResident": lambda site: lambda _, code: code == 0,
    r"OpImageTexelPointer": _texel_pointer,
    r"OpImage\w+": _image,
}
