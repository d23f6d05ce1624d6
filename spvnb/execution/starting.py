"""From what a user asks for to a finished run."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from numbers import Integral
from typing import NamedTuple

import numpy as np

from spvnb.analysis.reflect.entries import choose_entry_point
from spvnb.binary.batch import Batch
from spvnb.execution.inputs import Given, Inputs
from spvnb.execution.launches import Dispatch, Launch, Raster, Size
from spvnb.execution.limits import MAX_INVOCATIONS
from spvnb.execution.memory import Setting
from spvnb.execution.program import Program, program_of
from spvnb.execution.running import Execution
from spvnb.ir.constants import Specialization, specialized
from spvnb.support.arguments import check_choice, check_count
from spvnb.support.errors import SpirvError

_SUBGROUP_SIZES = (4, 8, 16, 32, 64, 128)
_DEFAULT_SUBGROUP_SIZE = 32


class Request(NamedTuple):
    inputs: Given | None
    entry_point: str | None
    stage: str | None
    specialize: Specialization | None
    seed: int | None
    max_steps: int
    subgroup_size: int | None
    groups: int | Sequence[int] = 1
    workgroup_size: int | Sequence[int] | None = None
    picture: tuple[int, int] | None = None
    """Its width and height."""


def execute(batch: Batch, request: Request) -> Execution:
    if request.specialize:
        batch = specialized(batch, request.specialize)
    with naming_errors(batch):
        check_count("max_steps", request.max_steps, 1)
        if request.seed is not None:
            check_count("seed", request.seed, 0)
        program = program_of(batch, choose_entry_point(batch, request.entry_point, request.stage))
        if (subgroup_size := request.subgroup_size) is None:
            subgroup_size = program.subgroup_size or _DEFAULT_SUBGROUP_SIZE
        check_choice("subgroup_size", subgroup_size, _SUBGROUP_SIZES)
        launch = _fixed_launch(program, request, int(subgroup_size))
        leading = [(launch.count if launch else -1,), (request.picture or ())[::-1]]
        given = {} if request.inputs is None else request.inputs
        inputs = Inputs(program.types, program.variables, given, leading)
        needs_quads = program.needs_quads and program.stage == "Fragment"
        launch = launch or Launch(inputs.invocations, int(subgroup_size), needs_quads)
        if launch.count > MAX_INVOCATIONS:
            raise SpirvError(
                f"{launch.count:,} invocations are over the limit of {MAX_INVOCATIONS:,}"
            )
        seed = None if request.seed is None else int(request.seed)
        declared = program.types, program.variables, program.initializers
        return Execution(program, Setting(*declared, launch, inputs, seed), request.max_steps)


@contextmanager
def naming_errors(batch: Batch) -> Iterator[None]:
    try:
        yield
    except SpirvError as error:
        error.source = error.source or batch.names[0]
        raise


def _fixed_launch(program: Program, request: Request, subgroup_size: int) -> Launch | None:
    """None where the inputs say how many invocations there are."""
    groups = _size("groups", request.groups)
    if request.picture:
        width, height = request.picture
        check_count("width", width, 1)
        check_count("height", height, 1)
        return Raster(width * height, subgroup_size, width=int(width), height=int(height))
    if program.stage in ("Vertex", "Fragment"):
        if groups != (1, 1, 1) or request.workgroup_size is not None:
            cause = "has no workgroups; give its inputs a leading axis to run more than one"
            raise SpirvError(f"a {program.stage} shader {cause}")
        return None
    declared = program.workgroup_size
    if (wanted := request.workgroup_size) is None:
        wanted = 1 if -1 in declared else declared
    size = _size("workgroup_size", wanted)
    if -1 not in declared and size != declared:
        raise SpirvError(f"its workgroup size is {declared}, so workgroup_size cannot be {size}")
    return Dispatch(math.prod(groups + size), subgroup_size, groups=groups, group_size=size)


def _size(name: str, given: int | Sequence[int]) -> Size:
    parts = np.ravel(np.array(given, object)).tolist()
    if not 0 < len(parts) <= 3 or not all(isinstance(n, Integral) and int(n) > 0 for n in parts):
        raise SpirvError(f"{name} must be one to three whole numbers above 0, not {given!r}")
    x, y, z = map(int, (*parts, 1, 1)[:3])
    return x, y, z
