"""Instructions whose result follows from their operands alone."""

from typing import Any

import numpy as np

from spvnb.execution import composites
from spvnb.execution.code import Compute
from spvnb.execution.instructions.sites import Builder, Site
from spvnb.execution.wave import Access, Wave
from spvnb.grammar.effects import RESULT_BY_POINTER
from spvnb.grammar.enumerants import Decoration
from spvnb.ir.folding import Folder
from spvnb.ir.semantics.table import evaluator
from spvnb.ir.semantics.values import Numeric
from spvnb.support.errors import SpirvError


def from_table(site: Site) -> Compute:
    if site.name in RESULT_BY_POINTER:
        return _with_second_result(site)
    forms = (site.operand_type(slot).form for slot in range(len(site.operands)))
    if site.type.form != "pointer" and "pointer" in forms:
        raise SpirvError(f"{site.name} is given a pointer; OpLoad gives the value behind it")
    rounding = site.decoration(Decoration.FPRoundingMode)
    function = evaluator(
        site.name,
        site.value_type,
        rounding=None if rounding is None else site.enumerant("FPRoundingMode", rounding),
        saturated=site.decoration(Decoration.SaturatedConversion) is not None,
    )
    assert function
    if literals := site.literals:
        return lambda _, *values: function(*values, *literals)
    return lambda _, *values: function(*values)


def _with_second_result(site: Site) -> Compute:
    types, second = site.types, site.pointee(-1)
    function = evaluator(site.name, (site.value_type, types.value_type(second)))
    access = Access.of(types.plan(second))
    assert function

    def compute(wave: Wave, *values: Any) -> Any:
        result, stored = function(*values[:-1])
        wave.store(access, values[-1], stored)
        return result

    return compute


def _scalar_constant(site: Site) -> Compute:
    of, value = site.value_type, Folder(site.context.batch).value(site.position)
    assert isinstance(of, Numeric) and isinstance(value, int | float)
    if isinstance(value, float) and value != value:  # A NaN keeps its payload.
        words = site.context.batch.instruction_words(site.position)
        array = np.array(words[3:], np.uint32).view(of.dtype)[:1]
    else:
        array = np.array([value], of.dtype)
    return lambda _: array


def _zero(site: Site) -> Compute:
    value = composites.zero(site.value_type)
    return lambda _: value


def _construct(site: Site) -> Compute:
    of = site.type
    site.types.value_type(of)  # This refuses a type that is too large, or not supported.
    if "Replicate" in site.name:
        count = of.length or len(of.members)
        return lambda _, part: composites.construct(of, [part] * count)
    return lambda _, *parts: composites.construct(of, parts)


def _extract(site: Site) -> Compute:
    of, path = site.operand_type(0), site.literals
    if of.form == "vector":
        return lambda _, vector: vector[path[0]]
    return lambda _, whole: composites.extract(of, whole, path)


def _insert(site: Site) -> Compute:
    of, path = site.type, site.literals
    return lambda _, part, whole: composites.insert(of, whole, path, part)


def _copy(site: Site) -> Compute:
    if site.type.form == "pointer":
        site.context.pointees[site.position] = site.pointee(0)
    return lambda _, value: value


def _select(site: Site) -> Compute:
    if isinstance(site.value_type, Numeric):
        return from_table(site)
    return lambda _, condition, first, second: composites.mapped(
        lambda a, b: np.where(condition, a, b), first, second
    )


def _nothing(site: Site) -> Compute:
    site.operands = []
    return lambda _: None


BUILDERS: dict[str, Builder] = {
    r"Op(Spec)?Constant(True|False)?": _scalar_constant,
    r"OpConstantNull|OpUndef|OpPoisonKHR": _zero,
    r"Op(CompositeConstruct|(Spec)?ConstantComposite)(ReplicateEXT)?": _construct,
    r"OpCompositeExtract": _extract,
    r"OpCompositeInsert": _insert,
    r"Op(CopyObject|CopyLogical|FreezeKHR|ArithmeticFenceEXT)": _copy,
    r"OpSelect": _select,
    r"Op(Nop|Label|SelectionMerge|LoopMerge|LoopControlINTEL|MemoryBarrier|AssumeTrueKHR)"
    r"|OpLifetime(Start|Stop)|OpenCL\.std:prefetch": _nothing,
}
