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
from spvnb.support.errors import NotFoundError, SpirvError, hint_at, warn_of_refusals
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
        hint = hint_at(name, names)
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
        """One row per instruction, in file order.

        Other tables join on `module` and `position`, which counts a module's instructions from 0.

        Examples
        --------
        >>> module = spvnb.examples()["teaching/for.frag.spv"]
        >>> module.instructions[["position", "opcode", "result_id", "type_id", "block"]][57:60]
            position   opcode  result_id  type_id  block
        57        57   OpLoad         28        7     16
        58        58   OpFAdd         29        7     16
        59        59  OpStore       <NA>     <NA>     16
        """,
        build_all=instructions_frame,
    )
    detailed_instructions = Table(
        detailed_instructions_frame,
        """One row per instruction, as in `instructions`, with more about its result.

        It adds the `ext_instruction`, and the result's `type`, `name` and more.

        Examples
        --------
        >>> module = spvnb.examples()["teaching/if.frag.spv"]
        >>> rows = module.detailed_instructions.dropna(subset="ext_instruction")
        >>> rows[["position", "opcode", "ext_instruction", "type"]]
            position     opcode ext_instruction type
        36        36  OpExtInst            Sqrt  f32
        """,
    )
    operands = Table(
        lambda batch: operands_frame([batch]),
        """One row per operand, the result type and result id included.

        Examples
        --------
        >>> module = spvnb.examples()["teaching/for.frag.spv"]
        >>> module.operands.query("opcode == 'OpLoopMerge'")[["slot", "kind", "word"]]
             slot         kind  word
        105     0        IdRef    17
        106     1        IdRef    18
        107     2  LoopControl     0
        """,
        build_all=operands_frame,
    )
    types = Table(
        types_frame,
        """One row per type declaration, with its readable `type`, such as `vec4<f32>`.

        `same_as` is the id of the module's first type of the same structure, whatever its names
        and decorations, and null for that first one. `duplicate_of` asks for equal decorations too.

        Examples
        --------
        >>> module = spvnb.examples()["teaching/color.frag.spv"]
        >>> module.types[["id", "opcode", "type", "num_uses"]].tail(4)
           id         opcode                    type  num_uses
        3   8   OpTypeVector               vec4<f32>         2
        4   9  OpTypePointer  ptr<Output, vec4<f32>>         1
        5  11   OpTypeVector               vec3<f32>         2
        6  12  OpTypePointer   ptr<Input, vec3<f32>>         1
        """,
    )
    constants = Table(
        constants_frame,
        """One row per constant or specialization constant, with its `type`, `value` and `text`.

        Examples
        --------
        >>> module = spvnb.examples()["teaching/for.frag.spv"]
        >>> module.constants[["id", "type", "text", "num_uses"]]
           id type text  num_uses
        0  10  f32  0.0         1
        1  14  s32    0         1
        2  31  s32    1         1
        """,
    )
    decorations = Table(
        decorations_frame,
        """One row per decoration of an id or a struct's member, also those applied by a group.

        Examples
        --------
        >>> module = spvnb.examples()["teaching/for.frag.spv"]
        >>> module.decorations[["id", "name", "decoration", "value"]]
           id    name decoration  value
        0  22   count       Flat   <NA>
        1  22   count   Location      0
        2  34  result   Location      0
        """,
    )
    sources = Table(
        sources_table,
        """One row per source file that debug information names: `module`, `file` and `text`.

        `text` is null unless the compiler embedded it, as `glslang -g` or `dxc -Zi` do.

        Examples
        --------
        >>> module = spvnb.examples()["teaching/for.frag.spv"]
        >>> module.sources.file[0], module.sources.text[0].splitlines()[0]
        ('for.frag', '#version 450')
        """,
    )
    source_lines = Table(
        source_lines_table,
        """One row per instruction whose place in the source is known, by `OpLine` or `DebugLine`.

        The columns are `module`, `position`, `file`, `line`, `column` and that line's `text`.

        Examples
        --------
        >>> module = spvnb.examples()["teaching/for.frag.spv"]
        >>> module.source_lines.query("position == 58")[["position", "file", "line", "text"]]
            position      file  line                      text
        22        58  for.frag     9          sum += float(i);
        """,
    )
    requirements = Table(
        requirements_frame,
        """One row per way in Vulkan to meet a module's version, capability or extension.

        `kind` and `name` say which. One way needs each of `feature`, `property` (with `bit`),
        `extension` and `core_version` that is not null. `allowed` is false where there is no way.

        Examples
        --------
        >>> module = spvnb.examples()["glsl/normals.geom.spv"]
        >>> module.requirements.dropna(subset="feature")[["kind", "name", "feature"]]
                 kind      name         feature
        1  capability  Geometry  geometryShader
        """,
    )

    # These start with `module` and `position`, and name functions and blocks by id.
    functions = Table(
        control_tables.functions_frame,
        """One row per function: its size, complexity, loops and nesting, and whether it is pure.

        `reachable` says that an entry point reaches it, and `side_effects` why it is not `pure`.

        Examples
        --------
        >>> module = spvnb.examples()["teaching/call.frag.spv"]
        >>> module.functions[["name", "num_parameters", "num_instructions", "pure"]]
                 name  num_parameters  num_instructions   pure
        0        main               0                16  False
        1      square               1                 9   True
        2  hypotenuse               2                17   True
        """,
    )
    blocks = Table(
        control_tables.blocks_frame,
        """One row per block: its terminator, merge block, dominators and enclosing constructs.

        Examples
        --------
        >>> module = spvnb.examples()["teaching/if.frag.spv"]
        >>> module.blocks[["id", "terminator", "merge_block", "immediate_dominator"]]
           id           terminator  merge_block  immediate_dominator
        0   6  OpBranchConditional           15                 <NA>
        1  14             OpBranch         <NA>                    6
        2  20             OpBranch         <NA>                    6
        3  15             OpReturn         <NA>                    6
        """,
    )
    edges = Table(
        control_tables.edges_frame,
        """One row per target of a branch, switch or merge instruction, from `source` to `target`.

        `kind` is `branch`, `true`, `false`, `case` or `default`; or `merge` or `continue`, which
        only declare, and along which control does not pass.

        Examples
        --------
        >>> module = spvnb.examples()["teaching/if.frag.spv"]
        >>> module.edges[["source", "target", "kind"]]
           source  target    kind
        0       6      15   merge
        1       6      14    true
        2       6      20   false
        3      14      15  branch
        4      20      15  branch
        """,
    )
    loops = Table(
        control_tables.loops_frame,
        """One row per loop, a kernel's natural loops included: its blocks, `depth` and `form`.

        `trip_count` is how often its body runs, where that is certain, and `max_trip_count` how
        often at most. It is `divergent` if a subgroup's invocations may leave at different turns.

        Examples
        --------
        >>> module = spvnb.examples()["glsl/matmul.comp.spv"]
        >>> module.loops[["header", "depth", "form", "trip_count", "divergent"]]
           header  depth form  trip_count  divergent
        0      32      1  for        <NA>      False
        1     131      2  for          16      False
        """,
    )
    phis = Table(
        control_tables.phis_frame,
        """One row per `OpPhi` and `predecessor`, with the `value` that comes from there.

        Examples
        --------
        >>> module = spvnb.examples()["teaching/phi.frag.spv"]
        >>> module.phis[["block", "result_id", "predecessor", "value"]]
           block  result_id  predecessor  value
        0     15         20            6     13
        1     15         20           14     19
        """,
    )
    calls = Table(
        control_tables.calls_frame,
        """One row per `OpFunctionCall`, with its `caller` and `callee`.

        Examples
        --------
        >>> module = spvnb.examples()["teaching/call.frag.spv"]
        >>> module.calls[["position", "caller_name", "callee_name"]]
           position caller_name callee_name
        0        52        main  hypotenuse
        1        77  hypotenuse      square
        2        80  hypotenuse      square
        """,
    )
    variables = Table(
        memory_tables.variables_frame,
        """One row per variable, global or local: its type, its place, and what is done to it.

        Examples
        --------
        >>> module = spvnb.examples()["teaching/for.frag.spv"]
        >>> module.variables[["name", "type", "storage_class", "read", "written"]]
             name type storage_class   read  written
        0   count  s32         Input   True    False
        1  result  f32        Output  False     True
        2     sum  f32      Function   True     True
        3       i  s32      Function   True     True
        """,
    )
    accesses = Table(
        memory_tables.accesses_frame,
        """One row per read, write or atomic: its `variable` and `path`, as `ubo.lights[i].pos`.

        Examples
        --------
        >>> module = spvnb.examples()["glsl/reduce.comp.spv"]
        >>> accesses = module.accesses.query("storage_class in ['Uniform', 'PushConstant']")
        >>> accesses[["position", "kind", "path"]]
            position   kind                  path
        6         99   read           range.count
        8        106   read  source.values[index]
        28       164  write      result.sums[%93]
        """,
    )
    parameters = Table(
        memory_tables.parameters_frame,
        """One row per function parameter, with the `direction` that it is used in.

        The direction is `in`, `out` or `inout`.

        Examples
        --------
        >>> module = spvnb.examples()["teaching/call.frag.spv"]
        >>> module.parameters[["function_name", "name", "type", "direction"]]
          function_name name                type direction
        0        square    x  ptr<Function, f32>        in
        1    hypotenuse    a  ptr<Function, f32>        in
        2    hypotenuse    b  ptr<Function, f32>        in
        """,
    )
    globals_used = Table(
        memory_tables.globals_frame,
        """One row per function and global variable that it reads or writes, through calls too.

        Examples
        --------
        >>> module = spvnb.examples()["teaching/call.frag.spv"]
        >>> module.globals_used[["function_name", "name", "read", "written"]]
          function_name    name   read  written
        0          main  result  False     True
        1          main   point   True    False
        """,
    )
    instruction_descriptors = Table(
        descriptors_frame,
        """One row per row of `instructions`, with the name that `Module.locate` gives it.

        The name comes in parts, and as one `descriptor`.

        Examples
        --------
        >>> module = spvnb.examples()["teaching/for.frag.spv"]
        >>> module.instruction_descriptors[["position", "base_id", "skip", "descriptor"]][58:61]
            position  base_id  skip      descriptor
        58        58       29     0    %29/OpFAdd/0
        59        59       29     0   %29/OpStore/0
        60        60       29     0  %29/OpBranch/0
        """,
    )

    # These say what the code does. They see through local variables, pointer arguments and calls.
    uniformity = Table(
        behavior_tables.uniformity_frame,
        """One row per instruction in a block: how widely its `value` and `control` are the same.

        `value` is the level of its result, and `control` that of reaching it. The levels are
        ordered: `constant`, `uniform`, `workgroup`, `subgroup`, `quad` and `divergent`. `cause` is
        the position of the instruction that made it vary, and `origin` where that began.

        Examples
        --------
        >>> module = spvnb.examples()["teaching/if.frag.spv"]
        >>> module.uniformity.dropna(subset="value")[["opcode", "value", "control"]].head(4)
                      opcode      value    control
        2             OpLoad  divergent    uniform
        3  OpFOrdGreaterThan  divergent    uniform
        8             OpLoad  divergent  divergent
        9          OpExtInst  divergent  divergent
        """,
    )
    costs = Table(
        behavior_tables.costs_frame,
        """One row per entry point: its scalar operations by kind, as a driver would leave them.

        `operations` estimates the machine instructions, `weighted_operations` multiplies those in
        loops by the trip counts, and `max_live` estimates the vector registers.

        Examples
        --------
        >>> module = spvnb.examples()["glsl/blur.frag.spv"]
        >>> module.costs[["alu", "texture", "operations", "weighted_operations", "max_live"]]
           alu  texture  operations  weighted_operations  max_live
        0   30        1          72                  424         8
        """,
    )
    block_costs = Table(
        behavior_tables.block_costs_frame,
        """One row per block, with the figures of `costs` summed over the calls that run it.

        Examples
        --------
        >>> module = spvnb.examples()["teaching/if.frag.spv"]
        >>> module.block_costs[["id", "alu", "transcendental", "branches", "operations"]]
           id  alu  transcendental  branches  operations
        0   6    1               0         1           7
        1  14    0               1         0           3
        2  20    1               0         0           2
        3  15    0               0         0           0
        """,
    )
    line_costs = Table(
        behavior_tables.line_costs_frame,
        """One row per line of source that has code, with its `text` and the figures of `costs`.

        Examples
        --------
        >>> module = spvnb.examples()["teaching/for.frag.spv"]
        >>> module.line_costs.nlargest(2, "operations")[["line", "text", "operations"]]
           line                                   text  operations
        2     8      for (int i = 0; i < count; i++) {          10
        3     9                       sum += float(i);           2
        """,
    )
    descriptor_accesses = Table(
        descriptor_accesses_frame,
        """One row per index into an array of descriptors, with the index's `level` of uniformity.

        `non_uniform` says that a NonUniform decoration lies on each way from it to a use.

        Examples
        --------
        >>> module = spvnb.examples()["glsl/bindless.frag.spv"]
        >>> module.descriptor_accesses[["position", "name", "level", "non_uniform"]]
           position      name     level  non_uniform
        0       116  textures      quad         True
        1       118  samplers  constant         True
        2       156  textures      quad         True
        3       158  samplers  constant         True
        """,
    )
    findings = Table(
        findings_frame,
        """One row per finding of `lint()`, whatever its rule and severity.

        Examples
        --------
        A shader that has lost the first value of its `sum`:

        >>> text = str(spvnb.examples()["teaching/for.frag.spv"].disassemble())
        >>> module = spvnb.assemble(text.replace("OpStore %sum %float_0", ""))
        >>> module.findings[["position", "rule", "severity", "line"]]
           position                rule severity  line
        0        56  uninitialized_read    error     9
        """,
    )

    # These are the tables of `reflect()`, with every specialization constant at its default.
    entry_points = Table(
        reflection.entry_points,
        """One row per entry point: its modes, workgroup size and shared memory.

        Examples
        --------
        >>> module = spvnb.examples()["glsl/reduce.comp.spv"]
        >>> module.entry_points[["entry_point", "stage", "workgroup_x", "shared_bytes"]]
          entry_point      stage  workgroup_x  shared_bytes
        0        main  GLCompute          256          1024
        """,
    )
    resources = Table(
        reflection.resources,
        """One row per entry point and variable: its kind, binding, size and whether it is used.

        Examples
        --------
        >>> module = spvnb.examples()["glsl/reduce.comp.spv"]
        >>> module.resources.dropna(subset="binding")[["name", "kind", "set", "binding", "used"]]
             name            kind  set  binding  used
        5  source  storage_buffer    0        0  True
        6  result  storage_buffer    0        1  True
        """,
        refusals=reflection.refusals,
    )
    members = Table(
        reflection.members,
        """One row per entry point and member of a block, nested ones after their parent.

        Examples
        --------
        >>> module = spvnb.examples()["glsl/pbr.vert.spv"]
        >>> scene = module.members.query("name == 'scene'")
        >>> scene[["path", "type", "offset", "size_bytes", "used"]].head(4)
                              path         type  offset  size_bytes   used
        9                     view  mat4x4<f32>       0          64   True
        10              projection  mat4x4<f32>      64          64   True
        11  previousViewProjection  mat4x4<f32>     128          64  False
        12                     eye    vec3<f32>     192          12  False
        """,
        refusals=reflection.refusals,
    )
    spec_constants = Table(
        reflection.spec_constants_frame,
        """One row per constant that has a SpecId, with its default and the value in force.

        Examples
        --------
        >>> module = spvnb.examples()["teaching/spec_constants.comp.spv"]
        >>> module.spec_constants.dropna(subset="name")[["spec_id", "name", "type", "text"]]
           spec_id    name  type   text
        0        1   COUNT   s32      4
        1        2   SCALE   f32    0.5
        2        3  NEGATE  bool  false
        """,
    )
    active_ranges = Table(
        reflection.active_ranges,
        """One row per part of a buffer that an entry point may read or write, with its bytes.

        Examples
        --------
        >>> module = spvnb.examples()["glsl/pbr.vert.spv"]
        >>> module.active_ranges[["name", "path", "offset", "size_bytes"]]
            name        path  offset  size_bytes
        0   draw       model       0          64
        1  scene        view       0          64
        2  scene  projection      64          64
        """,
        refusals=reflection.refusals,
    )
    references = Table(
        reflection.references,
        """One row per entry point and member of a type that buffer references point to.

        Examples
        --------
        >>> module = spvnb.examples()["glsl/bvh_query.comp.spv"]
        >>> module.references[["name", "path", "type", "offset"]]
           name   path                              type  offset
        0  Node    low                         vec3<f32>       0
        1  Node   high                         vec3<f32>      16
        2  Node  child  ptr<PhysicalStorageBuffer, Node>      32
        3  Node   skip  ptr<PhysicalStorageBuffer, Node>      40
        """,
        refusals=reflection.refusals,
    )
    sampler_pairs = Table(
        reflection.sampler_pairs,
        """One row per entry point, `image` and `sampler` that meet, with `depth_compare`.

        Examples
        --------
        >>> module = spvnb.examples()["hlsl/shadow.frag.spv"]
        >>> module.sampler_pairs[["image_name", "sampler_name", "depth_compare"]]
          image_name   sampler_name  depth_compare
        0  shadowMap  shadowSampler           True
        """,
    )


EXPORTED = ("instructions", "operands", "modules", "errors")


def builders_of(tables: str | Iterable[str]) -> dict[str, Callable[[Batch], pd.DataFrame] | None]:
    """By name, what builds each table that `export` is asked for; None for those of the loading."""
    if isinstance(tables, str):
        tables = table_names() if tables == "all" else [tables]
    return {name: None if name in OF_LOADING else table_named(name).rows for name in tables}
