"""What each operation costs: the column that counts it, and about how many machine instructions.

The figures are the lengths of the usual sequences on a scalar GPU, such as a reciprocal and a
multiplication for a division. They are not fitted to any driver. docs/behavior.md has this table.
"""

import re
from typing import NamedTuple

COUNTS = (
    "alu",
    "transcendental",
    "texture",
    "buffer_reads",
    "buffer_writes",
    "atomics",
    "barriers",
    "branches",
)
ALU, TRANSCENDENTAL, TEXTURE, BUFFER_READS, BUFFER_WRITES, ATOMICS, BARRIERS, BRANCHES = range(
    len(COUNTS)
)
UNCOUNTED = len(COUNTS)


class Weight(NamedTuple):
    """`n` is the number of components or columns of the first operand."""

    column: int = ALU
    each: int = 1
    """Instructions for each scalar of the result that is needed."""
    products: int = 0
    """So many times `n` more for each scalar."""
    shared_products: int = 0
    """So many times `n` for all together."""
    once: int = 0
    square_roots: int = 0
    """They count as transcendental."""


# Each pattern is searched in the operation, and the first that matches decides.
_RULES = (
    (
        r"Chain|Variable|:Op(SampledImage|Image|FunctionParameter|FunctionCall|ReturnValue)$",
        Weight(UNCOUNTED, 0),
    ),
    (r"^(Composite|Constant-Creation):|Cast|TexelPointer|:OpBitcast|Ptr", Weight(UNCOUNTED, 0)),
    (r":(OpFNegate|FAbs|fabs)$", Weight(each=0)),
    (r"Dot|Times(Vector|Matrix)$|:Op(Any|All)$", Weight(each=0, products=1)),
    (r"[:_][Ll]ength$", Weight(each=0, products=1, square_roots=1)),
    (r"[:_][Dd]istance$", Weight(each=0, products=2, square_roots=1)),
    (r"[:_][Nn]ormalize$", Weight(shared_products=1, square_roots=1)),
    (r":(Reflect|FaceForward)$", Weight(shared_products=1, once=1)),
    (r":Refract$", Weight(each=3, shared_products=1, once=5, square_roots=1)),
    (r":(Determinant|MatrixInverse)$", Weight(products=2)),
    (r":(Cross|cross|FMix|mix|Step|step|.Clamp|._?clamp|OpFDiv)$|^Derivative:", Weight(each=2)),
    (r":(OpF(Mod|Rem)|fmod|SmoothStep|smoothstep|.Sign|sign)$", Weight(each=5)),
    (r":Op[SU](Div|Mod|Rem)$", Weight(each=20)),
    (r"(?i):(native_|half_)?((inverse|r)?sqrt|exp2|log2|recip)$", Weight(TRANSCENDENTAL)),
    (r"(?i):(native_|half_)?(sin|cos|exp|log|exp10|log10)$", Weight(TRANSCENDENTAL, 2)),
    (r"(?i):(native_|half_)?(pow[nr]?|tan)$", Weight(TRANSCENDENTAL, 4)),
    (
        r"(?i):(a?(sin|cos|tan)\w*|erfc?|\wgamma\w*|cbrt|rootn|hypot|expm1|log1p)$",
        Weight(TRANSCENDENTAL, 12),
    ),
    (r":OpImage(Query|SparseTexels)", Weight(each=2)),
    (r"^Image:|FetchAMD", Weight(TEXTURE, 0, once=6)),
    (r"^Atomic:", Weight(ATOMICS, 0, once=4)),
    (r"^Barrier:", Weight(BARRIERS, 0, once=2)),
    (r"^(Group|Non-Uniform):.*(Add|Mul|Min|Max|And|Or|Xor)\w*$", Weight(each=12)),
    (r"^(Arithmetic|Bit|Relational|Conversion|Group|Non-Uniform|GLSL|OpenCL|SPV_AMD)", Weight()),
    (r"", Weight(UNCOUNTED, 1, once=2)),
)

MEMORY = Weight(UNCOUNTED, 1, once=1)
"""A load or a store. Which column counts it depends on the storage class."""
BY_CONSTANT = 4
"""An integer division by a constant, which is a multiplication and shifts."""
BRANCHING, CHOOSING, MERGING, INDEXING = 4, 2, 1, 1
"""A branch; each cell that an index may choose; a phi; an index that is not constant."""


def weight(operation: str) -> Weight:
    return next(found for pattern, found in _RULES if re.search(pattern, operation))
