"""What each instruction does to memory and to the world outside its function.

The grammar says neither, so both are told from its names. An instruction that these rules do not
know is taken to read and write through every pointer that it is given.
"""

import re
from functools import cache

import numpy as np
from numpy.typing import NDArray

from spvnb.grammar import grammar_at

READ, WRITE, ATOMIC, ESCAPE, SAMPLE = 1, 2, 4, 8, 16
"""The bits of a mode. A pointer *escapes* into data, where it cannot be followed. To *sample* is to
read texels that the shader cannot write, or to use a sampler."""

EFFECTS = ("write", "image", "atomic", "barrier", "output", "ray", "discard", "print", "unknown")
"""Why a function is not pure. The bit of each is in `EFFECT`."""
EFFECT = {name: 1 << place for place, name in enumerate(EFFECTS)}

RESULT_BY_POINTER = frozenset(
    [f"GLSL.std.450:{name}" for name in ("Modf", "Frexp")]
    + [f"OpenCL.std:{name}" for name in "fract modf frexp sincos remquo lgamma_r".split()]
)
"""These store a second result through their last operand."""
_BY_POINTER = "|".join(sorted(name.partition(":")[2] for name in RESULT_BY_POINTER))

# Each pattern is searched in "instruction:operand", and the first that matches decides.
_POINTER_RULES = (
    (r"^OpAtomicLoad:", READ | ATOMIC),
    (r"^OpAtomic(Store|FlagClear):", WRITE | ATOMIC),
    (r"^OpAtomic", READ | WRITE | ATOMIC),
    (r"^OpStore:Object|^Op(ReturnValue|ConvertPtrToU|Bitcast|Composite\w+|Variable):", ESCAPE),
    (r"AccessChain|TexelPointer|CastTo|ArrayLength|[Pp]refetch|Lifetime|^OpPtr", 0),
    (r"^Op(Phi|Select|CopyObject|FunctionCall|SizeOf|BufferPointerEXT|GenericPtrMem\w+):", 0),
    (r":(Target|Destination|Dst .*|Ret Event|Hit Object Attribute)$", WRITE),
    (r":(Source|Src .*|Matrix|Bias|Wait Events|Events List|Param|Hit ?Object Attributes)$", READ),
    (rf"^({_BY_POINTER}):|^vstore", WRITE),
    (r"^(Interpolate|vload|printf|OpEmitMeshTasks|OpReorderThread)", READ),
    (r"^Op\w*(Load|Gather|BlockRead|WritePipe)|^Op(RayQuery|HitObject)(Get|Is)", READ),
    (r"^OpHitObject(Execute|Reorder).*:Hit Object$|^OpHitObjectRecord.*:Ray ?Query$", READ),
    (r"^OpHitObjectSet", READ | WRITE),
    (r"^Op\w*(Store|Scatter|BlockWrite|ReadPipe|Initialize|Record|ProfilingInfo)", WRITE),
    (r"^OpHitObjectTrace.*:Hit Object$", WRITE),
    (r"", READ | WRITE),
)
_HANDLE_RULES = (
    (r"^Op\w*Write", WRITE),
    (r"^Op\w*Read", READ),
    (r"^OpStore:Object|^Op(ReturnValue|Bitcast|Composite\w+|Convert\w+):", ESCAPE),
    (r"^OpImage(Sparse)?(Sample|Fetch|\w*Gather|BlockMatch|BoxFilter)|FetchAMD:", SAMPLE),
    (r"^OpSampledImage:Sampler|^OpVmeImageINTEL:", SAMPLE),
    (r"", 0),
)
_ONE_OBJECT = rf"^(Op(Load|Store|CopyMemory|Atomic\w+)|Interpolate\w+|{_BY_POINTER})$"

# Each pattern is searched in "class:instruction".
_EFFECT_RULES = (
    (r"^Atomic:", "atomic"),
    (r"^Barrier:|InvocationInterlock|GroupWaitEvents", "barrier"),
    (r"^Primitive:|MeshOutputs|EmitMeshTasks|WritePackedPrimitive", "output"),
    (
        r"(Allocate|Enqueue|FinishWriting)NodePayload|^Pipe:.*(Read|Write)Pipe|PipeBlocking",
        "output",
    ),
    (r":Op(Enqueue|(Retain|Release|CreateUser|SetUser)Event|TaskSequence)", "output"),
    (r":Op(Trace|ExecuteCallable|ReportIntersection|IgnoreIntersection|TerminateRay)", "ray"),
    (r":Op(ReorderThread|(RayQuery|HitObject)(?!Get|Is))", "ray"),
    (r":Op(Kill|TerminateInvocation|DemoteToHelper|Abort)", "discard"),
    (r"Image\w*Write|TensorWrite", "image"),
    (r":Op(AsmCall|FunctionPointerCall)", "unknown"),
)


@cache
def operand_mode(instruction: str, operand: str, is_handle: bool) -> int:
    """What a core or extended instruction does to the pointer or handle in the named operand."""
    rules = _HANDLE_RULES if is_handle else _POINTER_RULES
    return next(mode for pattern, mode in rules if re.search(pattern, f"{instruction}:{operand}"))


@cache
def may_sweep(instruction: str) -> bool:
    """May it go on from the object that a pointer points to, as a cooperative load does?"""
    return not re.search(_ONE_OBJECT, instruction)


@cache
def opcode_effects(headers: str | None) -> NDArray[np.int16]:
    """By opcode: the effect that it has whatever its operands are."""
    effects = np.full(1 << 16, EFFECT["unknown"], np.int16)
    for opcode, spec in grammar_at(headers).core.by_value.items():
        subject = f"{spec.opclass}:{spec.name}"
        found = (EFFECT[name] for pattern, name in _EFFECT_RULES if re.search(pattern, subject))
        effects[opcode] = next(found, 0)
    return effects
