"""What each image instruction computes from its operands."""

import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from spvnb.execution.images.samplers import Sampler
from spvnb.execution.images.sampling import Differences, Lookup
from spvnb.execution.images.textures import ZERO, Texture, signed
from spvnb.ir.semantics.values import Array, Numeric, Value, ValueType

ImageEvaluator = Callable[..., tuple[Value | None, Array | None]]
"""Takes a texture, a sampler, `differences` and the id operands after the image. Gives the result,
and which lanes were out of bounds if any could be."""
_Operands = dict[str, Array]
_Outcome = tuple[Array, Array | None]

_NAME = re.compile(
    r"OpImage(?:Sparse)?"
    r"(Sample(?:Proj)?(?:Dref)?(?:Im|Ex)plicitLod|(?:Dref)?Gather|Fetch|Read|Write|Query\w+)"
)
# The names under which the ids that follow each bit of the mask are kept.
_MASK_OPERANDS = {
    "Bias": ("bias",),
    "Lod": ("lod",),
    "Grad": ("ddx", "ddy"),
    "ConstOffset": ("offset",),
    "Offset": ("offset",),
    "ConstOffsets": ("offsets",),
    "Offsets": ("offsets",),
    "Sample": ("sample",),
    "MinLod": ("min_lod",),
    "MakeTexelAvailable": ("scope",),
    "MakeTexelVisible": ("scope",),
    **dict.fromkeys(
        "None NonPrivateTexel VolatileTexel SignExtend ZeroExtend Nontemporal".split(), ()
    ),
}


def image_evaluator(
    name: str, result: ValueType | None, image_operands: Sequence[str]
) -> ImageEvaluator | None:
    """The function that runs an image instruction, or None if it is not supported.

    `image_operands` names the bits of its mask, in order. A sparse form finds all texels resident.
    """
    match = _NAME.fullmatch(name)
    bits = [bit.removesuffix("KHR") for bit in image_operands]
    if not match or not set(bits) <= _MASK_OPERANDS.keys():
        return None
    form = match[1]
    extra = [operand for bit in bits for operand in _MASK_OPERANDS[bit]]
    if form.startswith("Sample"):
        fixed, compute = ("coordinate", "reference")[: 1 + ("Dref" in form)], _sampling(form)
    elif form in _FORMS and not (form.endswith("Gather") and {"bias", "lod"} & set(extra)):
        fixed, compute = _FORMS[form]
    else:
        return None
    names = (*fixed, *extra)

    def evaluate(
        texture: Texture, sampler: Sampler, differences: Differences, *operands: Array
    ) -> tuple[Value | None, Array | None]:
        named = dict(zip(names, operands, strict=True))
        value, outside = compute(texture, sampler, differences, named)
        return None if result is None else _as_result(value, result), outside

    return evaluate


def _as_result(components: Array, result: ValueType) -> Value:
    if not isinstance(result, Numeric):
        return _as_result(ZERO[None], result[0]), _as_result(components, result[1])
    components = components.astype(result.dtype, copy=False)
    if not result.shape:
        return np.asarray(components[0])
    if (missing := result.shape[0] - len(components)) > 0:
        return np.pad(components, ((0, missing), (0, 0)))
    return components[: result.shape[0]]


def _sampling(form: str) -> Callable[..., _Outcome]:
    projective, implicit = "Proj" in form, "Implicit" in form

    def sample(
        texture: Texture, sampler: Sampler, differences: Differences, given: _Operands
    ) -> _Outcome:
        lookup = Lookup(texture, sampler, given["coordinate"], given.get("reference"), projective)
        lod = None
        if texture.levels > 1:
            if implicit:
                lod = lookup.level_of_detail(*differences(lookup.vector)) + given.get("bias", 0)
            elif "ddx" in given:
                lod = lookup.level_of_detail(given["ddx"], given["ddy"])
            else:
                lod = given.get("lod", ZERO)
            lod = np.fmax(lod, given.get("min_lod", 0)).astype(np.float32)
        return lookup.sample(lod, given.get("offset")), None

    return sample


def _gather(texture: Texture, sampler: Sampler, _: Any, given: _Operands) -> _Outcome:
    lookup = Lookup(texture, sampler, given["coordinate"], given.get("reference"))
    component = given.get("component", ZERO)
    return lookup.gather(component, given.get("offset"), given.get("offsets")), None


def _locate(texture: Texture, given: _Operands) -> tuple[Array, Array]:
    level, sample, offset = (given.get(name, ZERO) for name in ("lod", "sample", "offset"))
    return texture.locate(given["coordinate"], level, sample, offset)


def _read(texture: Texture, _sampler: Any, _differences: Any, given: _Operands) -> _Outcome:
    rows, outside = _locate(texture, given)
    texels = texture.at(rows)
    texels[:, outside] = 0
    return texels, outside


def _write(texture: Texture, _sampler: Any, _differences: Any, given: _Operands) -> _Outcome:
    rows, outside = _locate(texture, given)
    texture.write(rows, outside, given["texel"])
    return given["texel"], outside


def _size(texture: Texture, _sampler: Any, _differences: Any, given: _Operands) -> _Outcome:
    level = signed(given.get("lod", ZERO))
    outside = (level < 0) | (level >= texture.levels)
    sizes = texture.sizes.take(level, axis=1, mode="clip")
    if texture.type.arrayed:
        layers = texture.layers // 6 if texture.type.dim == "Cube" else texture.layers
        sizes = np.vstack([sizes, np.full(len(level), layers)])
    return np.where(outside, 0, sizes), outside


def _lod(
    texture: Texture, sampler: Sampler, differences: Differences, given: _Operands
) -> _Outcome:
    # This coordinate has no layer, even for an arrayed image.
    coordinate = np.atleast_2d(given["coordinate"])
    lookup = Lookup(texture, sampler, np.vstack([coordinate, np.zeros_like(coordinate[:1])]))
    lod = lookup.level_of_detail(*differences(lookup.vector))
    return np.stack([lookup.level(lod), lod]), None


# The operands before the mask, and the function, of each instruction that does not filter.
_FORMS: dict[str, tuple[tuple[str, ...], Callable[..., _Outcome]]] = {
    "Gather": (("coordinate", "component"), _gather),
    "DrefGather": (("coordinate", "reference"), _gather),
    "Fetch": (("coordinate",), _read),
    "Read": (("coordinate",), _read),
    "Write": (("coordinate", "texel"), _write),
    "QuerySize": ((), _size),
    "QuerySizeLod": (("lod",), _size),
    "QueryLod": (("coordinate",), _lod),
    "QueryLevels": ((), lambda texture, *_: (np.array([[texture.levels]]), None)),
    "QuerySamples": ((), lambda texture, *_: (np.array([[texture.samples]]), None)),
}
