"""The sets of opcodes that have a meaning. Whatever asks "is this a pointer type?" asks here.

A set that a newer grammar may add to is a function of the grammar. What an instruction reads and
writes is in `effects`.
"""

from functools import cache

from spvnb.grammar import Grammar, Op

Opcodes = tuple[int, ...]

NAMES = (Op.Name, Op.MemberName)
WHOLE_DECORATIONS = (Op.Decorate, Op.DecorateId, Op.DecorateString)
MEMBER_DECORATIONS = (Op.MemberDecorate, Op.MemberDecorateString, Op.MemberDecorateIdEXT)
GROUP_DECORATIONS = (Op.GroupDecorate, Op.GroupMemberDecorate)
CONTINUATIONS = (
    Op.TypeStructContinuedINTEL,
    Op.ConstantCompositeContinuedINTEL,
    Op.SpecConstantCompositeContinuedINTEL,
)
EXTENDED = (Op.ExtInst, Op.ExtInstWithForwardRefsKHR)

VECTOR_TYPES = (Op.TypeVector, Op.TypeVectorIdEXT)
ARRAY_TYPES = (Op.TypeArray, Op.TypeRuntimeArray)
AGGREGATE_TYPES = (Op.TypeStruct, *ARRAY_TYPES)
POINTER_TYPES = (Op.TypePointer, Op.TypeUntypedPointerKHR)
IMAGE_AND_SAMPLER_TYPES = (Op.TypeImage, Op.TypeSampledImage, Op.TypeSampler)
HANDLE_TYPES = (*IMAGE_AND_SAMPLER_TYPES, Op.TypeTensorARM)
"""A value of such a type stands for a resource, as a pointer stands for memory."""

TRUE_CONSTANTS = (Op.ConstantTrue, Op.SpecConstantTrue)
FALSE_CONSTANTS = (Op.ConstantFalse, Op.SpecConstantFalse)
NUMBER_CONSTANTS = (Op.Constant, Op.SpecConstant)
COMPOSITE_CONSTANTS = (Op.ConstantComposite, Op.SpecConstantComposite)
REPLICATED_CONSTANTS = (Op.ConstantCompositeReplicateEXT, Op.SpecConstantCompositeReplicateEXT)
PLAIN_SCALAR_CONSTANTS = (Op.Constant, Op.ConstantTrue, Op.ConstantFalse)
SETTABLE_CONSTANTS = (Op.SpecConstant, Op.SpecConstantTrue, Op.SpecConstantFalse)

VARIABLES = (Op.Variable, Op.UntypedVariableKHR)
CHAINS = (Op.AccessChain, Op.InBoundsAccessChain)
UNTYPED_CHAINS = (
    Op.UntypedAccessChainKHR,
    Op.UntypedInBoundsAccessChainKHR,
    Op.UntypedPtrAccessChainKHR,
    Op.UntypedInBoundsPtrAccessChainKHR,
)
"""The type that their indices apply to comes before their base."""
ELEMENT_CHAINS = (Op.PtrAccessChain, Op.InBoundsPtrAccessChain, *UNTYPED_CHAINS[2:])
"""Their first index moves the base along an array that it is taken to be in."""
ALL_CHAINS = (*CHAINS, *UNTYPED_CHAINS[:2], *ELEMENT_CHAINS)
POINTER_CASTS = (
    Op.Bitcast,
    Op.PtrCastToGeneric,
    Op.GenericCastToPtr,
    Op.GenericCastToPtrExplicit,
    Op.PtrCastToCrossWorkgroupINTEL,
    Op.CrossWorkgroupCastToPtrINTEL,
)
BYTE_ADDRESSING = (Op.RawAccessChainNV, Op.BufferPointerEXT, Op.SpecConstantOp)
"""They point somewhere into their base, by other means than its type's indices."""
DERIVES_POINTER = (
    *ALL_CHAINS,
    *POINTER_CASTS,
    *BYTE_ADDRESSING,
    *(Op.Phi, Op.Select, Op.CopyObject, Op.ImageTexelPointer, Op.UntypedImageTexelPointerEXT),
    *(Op.SampledImage, Op.Image),
)
"""Their result, if it is a pointer or a handle, leads where one of their operands leads."""


def _named(grammar: Grammar, *prefixes: str) -> Opcodes:
    return tuple(n for n, spec in grammar.core.by_value.items() if spec.name.startswith(prefixes))


def _with_result(grammar: Grammar, opcodes: Opcodes) -> Opcodes:
    specs = grammar.core.by_value
    return tuple(n for n in opcodes if any(each.kind == "IdResult" for each in specs[n].operands))


@cache
def class_opcodes(grammar: Grammar, *opclasses: str) -> Opcodes:
    return tuple(n for n, spec in grammar.core.by_value.items() if spec.opclass in opclasses)


@cache
def type_opcodes(grammar: Grammar) -> Opcodes:
    """Those whose result is a type."""
    return _with_result(grammar, _named(grammar, "OpType"))


@cache
def spec_constant_opcodes(grammar: Grammar) -> Opcodes:
    return _with_result(grammar, _named(grammar, "OpSpecConstant"))


@cache
def constant_opcodes(grammar: Grammar) -> Opcodes:
    """Those whose result is a constant or a specialization constant."""
    return _with_result(grammar, _named(grammar, "OpConstant", "OpSpecConstant"))


@cache
def depth_comparisons(grammar: Grammar) -> Opcodes:
    """Those that sample or gather with a reference value, and so need a comparison sampler."""
    return tuple(n for n, spec in grammar.core.by_value.items() if "Dref" in spec.name)


@cache
def shader_calls(grammar: Grammar) -> Opcodes:
    """Those that may run other shaders of a ray tracing pipeline."""
    return _named(
        grammar,
        *("OpTrace", "OpExecuteCallable", "OpReportIntersection"),
        *("OpHitObjectTrace", "OpHitObjectExecute", "OpHitObjectReorder"),
    )
