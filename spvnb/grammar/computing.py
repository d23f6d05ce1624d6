"""How an operation's result depends on its operands, and on other invocations.

As in `effects`, this is told from names. An *operation* is written "class:instruction" if it is a
core instruction and "set:instruction" if it is an extended one. Of one that these rules do not
know, nothing is assumed.
"""

import re

_PURE = (
    r"^(Arithmetic|Bit|Relational_and_Logical|Conversion|Composite|Derivative|GLSL\.std\.450):"
    r"|^OpenCL\.std:(?!printf)|trinary_minmax:|:CubeFace|^Image:(?!.*Attachment)|^Tensor:"
    r"|:Op(Load|\w*AccessChain\w*|\w*TexelPointer\w*|\w*Length\w*|Ptr\w+|BufferPointerEXT|SizeOf)$"
    r"|:Op(ExpectKHR|FreezeKHR|ArithmeticFenceEXT|Convert\w+|Fragment\w*FetchAMD|\w*Dot\w+)$"
    r"|Tensor(Layout|View)"
)
_COMPONENTWISE = (
    r"^(Arithmetic|Bit|Relational_and_Logical|Conversion|Derivative|GLSL\.std\.450|OpenCL\.std):"
    r"|trinary_minmax:"
)
_ACROSS_COMPONENTS = (
    r"Dot|Times(Vector|Matrix)|OuterProduct|Carry|Borrow|Extended|Cooperative|:Op(Any|All|Bit[cC]ast)"
    r"|Determinant|MatrixInverse|Struct$|:(Un)?[Pp]ack|Interpolate|:(vload|vstore|shuffle|printf)"
    r"|[:_]([Ll]ength|[Dd]istance|[Cc]ross|[Nn]ormalize|FaceForward|Reflect|Refract)$"
)
COMMUTATIVE = (
    r"Op([FI](Add|Mul)|IAddCarry|[SU]MulExtended|[SU]?Dot(AccSat)?|FmaKHR|Bitwise(And|Or|Xor)"
    r"|Logical(And|Or)|(Logical|I|FOrd|FUnord|Ptr)(Not)?Equal|Ordered|Unordered|LessOrGreater)"
    r"|[fnsu]_?(min|max)(_common)?|fma|mad|(fast_)?distance|hypot"
    r"|[su]_(abs_diff|add_sat|r?hadd|mul_hi|mul24|mad24|mad_hi|mad_sat)"
)
"""The names, in any case, of those whose first two operands can change places."""
_DERIVATIVE = r"^Derivative:|ImplicitLod$|:OpImageQueryLod$|:OpImage(SampleWeighted|BoxFilter)QCOM$"

SHARED, AGREED, MOVED, OWN = range(4)
"""What a group operation gives. `SHARED` is one result for the group, which depends on who takes
part. `AGREED` is one result too, but equal operands give the same in every group. `MOVED` is the
operand of some invocation. `OWN` may differ for each."""
# The first pattern that matches decides.
_GROUP_RULES = (
    (r"Elect|InverseBallot|Partition|Async|INTEL$", OWN),
    (r"Ballot(Bit|Find)|Shuffle|Swap|Rotate", MOVED),
    (r"Ballot|Add|Mul|Xor", SHARED),
    (r"Broadcast|All|Any|Min|Max|And|Or|(First|Read)Invocation", AGREED),
    (r"", OWN),
)


def is_pure(operation: str) -> bool:
    """Does its result follow from its operands, and from the memory that they lead to?"""
    return bool(re.search(_PURE, operation))


def is_componentwise(operation: str) -> bool:
    """Does each component of its result depend only on that component of each operand?"""
    return bool(
        re.search(_COMPONENTWISE, operation) and not re.search(_ACROSS_COMPONENTS, operation)
    )


def is_commutative(operation: str) -> bool:
    return bool(re.fullmatch(COMMUTATIVE, operation.partition(":")[2], re.IGNORECASE))


def takes_derivative(operation: str) -> bool:
    """Does it compare an operand with that of its neighbours in the quad?"""
    return bool(re.search(_DERIVATIVE, operation))


def group_result(operation: str) -> int:
    """-1 if it is no group operation. A scan, which a literal operand chooses, is `OWN` too."""
    opclass, _, name = operation.partition(":")
    if opclass not in ("Group", "Non-Uniform"):
        return -1
    return next(result for pattern, result in _GROUP_RULES if re.search(pattern, name))
