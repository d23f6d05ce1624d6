"""The one list of tables.

An entry in `Tables` is all that a table needs to be a property of `Module`, `Corpus` and `Scan`, a
file of `export`, and a name for `spvnb table`.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import pandas as pd

from spvnb.analysis import behavior_tables, control_tables, memory_tables
from spvnb.analysis.control.instruction_descriptors import descriptors_frame
from spvnb.analysis.lint.descriptor_accesses import descriptor_accesses_frame
from spvnb.analysis.lint.table import findings_frame
from spvnb.analysis.reflect import tables as reflection
from spvnb.analysis.vulkan.requirements import requirements_frame
from spvnb.binary.batch import Batch
from spvnb.binary.frames import instructions_frame, operands_frame
from spvnb.binary.series import concat_frames
from spvnb.binary.texts import Columns, table_of
from spvnb.ir.constant_table import constants_frame
from spvnb.ir.decoration_table import decorations_frame
from spvnb.ir.source import source_lines_table, sources_table
from spvnb.ir.tables import detailed_instructions_frame
from spvnb.ir.type_table import types_frame
from spvnb.support.errors import NotFoundError, SpirvError, did_you_mean, warn_of_refusals
from spvnb.support.parallel import map_threads

Frame = TypeVar("Frame")
TABLES: dict[str, Table] = {}
OF_LOADING = ("modules", "errors", "pipelines", "specializations")
"""These tell how the modules were loaded, which a batch does not know."""


class Table(property):
    """A table, as a function from a batch to its rows. Being a property, `help` and `?` explain it.

    `build` gives the same columns and dtypes for every batch, an empty one too: as a DataFrame, or
    as `Columns`, which join more quickly. `build_all` is a quicker way to the rows of many batches.
    `refusals` gives the errors of the modules that `build` leaves out: a module raises its error,
    and a corpus warns.
    """

    def __init__(
        self,
        build: Callable[[Batch], pd.DataFrame | Columns],
        doc: str,
        *,
        build_all: Callable[[Sequence[Batch]], pd.DataFrame] | None = None,
        refusals: Callable[[Batch], Iterable[SpirvError]] = lambda _: (),
    ) -> None:
        # An editor that completes `corpus.types.` goes by this annotation, and builds nothing.
        def get(modules: Tables[Any]) -> Any:
            return modules._table(self)

        get.__annotations__["return"] = pd.DataFrame
        super().__init__(get)
        self.__doc__, self.refusals = doc, refusals
        self._build, self._build_all = build, build_all

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name
        TABLES[name] = self

    def __reduce__(self) -> tuple[Any, ...]:
        return table_named, (self.name,)

    if TYPE_CHECKING:

        def __get__(self, modules: Tables[Frame], owner: Any = None, /) -> Frame: ...  # type: ignore[override]

    def rows(self, *batches: Batch) -> pd.DataFrame:
        """The table of these batches, with one warning for the modules that it leaves out."""
        if self._build_all:
            return self._build_all(batches)
        parts: list[Any] = map_threads(self._build, batches, f"Building {self.name}")
        frame = concat_frames(parts) if isinstance(parts[0], pd.DataFrame) else table_of(*parts)
        refused = [error for batch in batches for error in self.refusals(batch)]
        warn_of_refusals(refused, sum(map(len, batches)), f"put in {self.name}")
        return frame


def table_named(name: str) -> Table:
    if name not in TABLES:
        names = table_names()
        hint = did_you_mean(str(name), names) or f"; there are {', '.join(names)}"
        raise NotFoundError(f"there is no table {name!r}{hint}")
    return TABLES[name]


def table_names() -> list[str]:
    return [*OF_LOADING, *TABLES]


class Tables(ABC, Generic[Frame]):
    """`Frame` is a pandas DataFrame for modules in memory, and a Dask DataFrame for a scan."""

    @abstractmethod
    def _table(self, table: Table) -> Frame: ...

    instructions = Table(
        lambda batch: instructions_frame([batch]),
        """One row per instruction, in file order. Other tables join on `module` and `position`.""",
        build_all=instructions_frame,
    )
    detailed_instructions = Table(
        detailed_instructions_frame,
        """`instructions` with the `ext_instruction`, and the result's `type`, `name` and more.""",
    )
    operands = Table(
        lambda batch: operands_frame([batch]),
        """One row per operand, the result type and result id included.""",
        build_all=operands_frame,
    )
    types = Table(
        types_frame,
        """One row per type declaration, with its readable `type`, such as `vec4<f32>`.

        `same_as` is the id of the module's first type of the same structure, whatever its names
        and decorations, and null for that first one. `duplicate_of` asks for equal decorations too.
        """,
    )
    constants = Table(
        constants_frame,
        """One row per constant or specialization constant, with its `type`, `value` and `text`.""",
    )
    decorations = Table(
        decorations_frame,
        """One row per decoration of an id or a struct's member, also those applied by a group.""",
    )
    sources = Table(
        sources_table,
        """One row per source file that debug information names: `module`, `file` and `text`.

        `text` is null unless the compiler embedded it, as `glslang -g` or `dxc -Zi` do.
        """,
    )
    source_lines = Table(
        source_lines_table,
        """One row per instruction whose place in the source is known, by `OpLine` or `DebugLine`.

        The columns are `module`, `position`, `file`, `line`, `column` and that line's `text`.
        """,
    )
    requirements = Table(
        requirements_frame,
        """One row per way in Vulkan to meet a module's version, capability or extension.

        `kind` and `name` say which. One way needs each of `feature`, `property` (with `bit`),
        `extension` and `core_version` that is not null. `allowed` is false where there is no way.
        """,
    )

    # These start with `module` and `position`, and name functions and blocks by id.
    functions = Table(
        control_tables.functions_frame,
        """One row per function: its size, complexity, loops and nesting, and whether it is pure.

        `reachable` says that an entry point reaches it, and `side_effects` why it is not `pure`.
        """,
    )
    blocks = Table(
        control_tables.blocks_frame,
        """One row per block: its terminator, merge block, dominators and enclosing constructs.""",
    )
    edges = Table(
        control_tables.edges_frame,
        """One row per target of a branch, switch or merge instruction, from `source` to `target`.

        `kind` is branch, true, false, case or default, or merge or continue, which only declare.
        """,
    )
    loops = Table(
        control_tables.loops_frame,
        """One row per loop, a kernel's natural loops included: its blocks, `depth` and `form`.

        `trip_count` is how often its body runs, where that is certain, and `max_trip_count` how
        often at most. It is `divergent` if a subgroup's invocations may leave at different turns.
        """,
    )
    phis = Table(
        control_tables.phis_frame,
        """One row per `OpPhi` and `predecessor`, with the `value` that comes from there.""",
    )
    calls = Table(
        control_tables.calls_frame,
        """One row per `OpFunctionCall`, with its `caller` and `callee`.""",
    )
    variables = Table(
        memory_tables.variables_frame,
        """One row per variable, global or local: its type, its place, and what is done to it.""",
    )
    accesses = Table(
        memory_tables.accesses_frame,
        """One row per read, write or atomic: its `variable` and `path`, as `ubo.lights[i].pos`.""",
    )
    parameters = Table(
        memory_tables.parameters_frame,
        """One row per function parameter, with the `direction` it is used in: in, out or inout.""",
    )
    globals_used = Table(
        memory_tables.globals_frame,
        """One row per function and global variable that it reads or writes, through calls too.""",
    )
    instruction_descriptors = Table(
        descriptors_frame,
        """What `locate` gives for each row of `instructions`, in parts and as one `descriptor`.""",
    )

    # These say what the code does. They see through local variables, pointer arguments and calls.
    uniformity = Table(
        behavior_tables.uniformity_frame,
        """One row per instruction in a block: how widely its `value` and `control` are the same.

        The levels are ordered: constant, uniform, workgroup, subgroup, quad and divergent. `cause`
        is the position of the instruction that made it vary, and `origin` where that began.
        """,
    )
    costs = Table(
        behavior_tables.costs_frame,
        """One row per entry point: its scalar operations by kind, as a driver would leave them.

        `operations` estimates the machine instructions, `weighted_operations` multiplies those in
        loops by the trip counts, and `max_live` estimates the vector registers.
        """,
    )
    block_costs = Table(
        behavior_tables.block_costs_frame,
        """One row per block, with the figures of `costs` summed over the calls that run it.""",
    )
    line_costs = Table(
        behavior_tables.line_costs_frame,
        """One row per line of source that has code, with its `text` and the figures of `costs`.""",
    )
    descriptor_accesses = Table(
        descriptor_accesses_frame,
        """One row per index into an array of descriptors, with the index's `level` of uniformity.

        `non_uniform` says that a NonUniform decoration lies on each way from it to a use.
        """,
    )
    findings = Table(
        findings_frame,
        """One row per finding of `lint()`, whatever its rule and severity.""",
    )

    # These are the tables of `reflect()`, with every specialization constant at its default.
    entry_points = Table(
        reflection.entry_points,
        """One row per entry point: its modes, workgroup size and shared memory.""",
    )
    resources = Table(
        reflection.resources,
        """One row per entry point and variable: its kind, binding, size and whether it is used.""",
        refusals=reflection.refusals,
    )
    members = Table(
        reflection.members,
        """One row per entry point and member of a block, nested ones after their parent.""",
        refusals=reflection.refusals,
    )
    spec_constants = Table(
        reflection.spec_constants_frame,
        """One row per constant that has a SpecId, with its default and the value in force.""",
    )
    active_ranges = Table(
        reflection.active_ranges,
        """One row per part of a buffer that an entry point may read or write, with its bytes.""",
        refusals=reflection.refusals,
    )
    references = Table(
        reflection.references,
        """One row per entry point and member of a type that buffer references point to.""",
        refusals=reflection.refusals,
    )
    sampler_pairs = Table(
        reflection.sampler_pairs,
        """One row per entry point, `image` and `sampler` that meet, with `depth_compare`.""",
    )


EXPORTED = ("instructions", "operands", "modules", "errors")


def builders_of(tables: str | Iterable[str]) -> dict[str, Callable[[Batch], pd.DataFrame] | None]:
    """By name, what builds each table that `export` is asked for; None for those of the loading."""
    if isinstance(tables, str):
        tables = table_names() if tables == "all" else [tables]
    return {name: None if name in OF_LOADING else table_named(name).rows for name in tables}
