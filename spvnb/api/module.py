"""`Module`: one SPIR-V module.

Views and transforms are imported by the methods that use them, so that a program starts sooner.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from spvnb.analysis.control.dominance import dominators, post_dominators
from spvnb.analysis.control.function_lookup import find_block, find_function
from spvnb.analysis.control.instruction_descriptors import InstructionDescriptor, find, locate
from spvnb.analysis.control.straight import leads_to
from spvnb.api import shared
from spvnb.api.base import OneModule
from spvnb.api.tables import Table
from spvnb.binary.batch import Batch
from spvnb.binary.decoding import decode_one
from spvnb.binary.oddities import module_warnings
from spvnb.io.loading.contents import Contents
from spvnb.io.loading.summary import labels_table
from spvnb.ir.id_lookup import find_definition, find_id
from spvnb.ir.overview import class_counts, overview
from spvnb.ir.positions import Positions, find_instruction
from spvnb.ir.tables import version_name
from spvnb.ir.uses import uses_frame
from spvnb.support import formats
from spvnb.support.arguments import check_limits
from spvnb.support.errors import NotFoundError, SpirvError
from spvnb.support.files import StrPath
from spvnb.transform.flags import Remap
from spvnb.views.core.saving import page_of

if TYPE_CHECKING:
    from spvnb.analysis.reflect.objects import ResourceKey
    from spvnb.api.results.definition import Definition
    from spvnb.api.results.divergence import Divergence
    from spvnb.api.results.graph import Graph
    from spvnb.api.results.listing import Listing
    from spvnb.api.results.passes import ModulePasses
    from spvnb.api.results.picture import Picture
    from spvnb.api.results.reflection import Reflection
    from spvnb.api.results.run import Run
    from spvnb.api.results.study_views import InstructionExplanation, ModuleLayout, SourceView
    from spvnb.api.results.word_view import WordView
    from spvnb.ir.constants import Specialization
    from spvnb.widgets.explorer import Explorer

    Blocks = int | str | Iterable[int | str] | pd.DataFrame


class Module(OneModule):
    """One immutable SPIR-V module, from `spvnb.read`, `spvnb.assemble` or `corpus[name]`.

    It has the same tables and statistics as a corpus. Modules with the same words are equal.
    """

    @property
    def name(self) -> str:
        return self._batch.names[0]

    @property
    def words(self) -> NDArray[np.uint32]:
        """The module in native byte order, without trailing padding. Read-only."""
        return np.frombuffer(memoryview(self._batch.words.data).toreadonly(), np.uint32)

    @property
    def version(self) -> str:
        """The SPIR-V version, such as "1.3"."""
        return version_name(int(self._batch.words[1]))

    @property
    def generator(self) -> str:
        """The tool that made the module, by Khronos' registry."""
        return self._batch.grammar.generator_name(int(self._batch.words[2]))

    @property
    def bound(self) -> int:
        """The header's claim that every id is below this."""
        return int(self._batch.words[3])

    @property
    def warnings(self) -> list[str]:
        """What is odd about the module, though it could be read."""
        return module_warnings(self._batch)[0]

    def to_bytes(self) -> bytes:
        """The binary. For an unedited one that is the input, with its byte order and padding."""
        return self._batch.to_bytes(0)

    def save(self, path: StrPath, *, format: str | None = None) -> None:
        """Write the binary, atomically.

        Parameters
        ----------
        path
            A suffix that promises another format, such as `.spvasm`, gets the binary and a warning.
        format
            "spv", "spvasm" or "txt" for the listing, or "html" for the card that a notebook shows.

        Examples
        --------
        >>> module.save("blur.spvasm", format="spvasm")  # doctest: +SKIP
        """
        writers: formats.Writers = {
            "spv": self.to_bytes,
            **dict.fromkeys(("spvasm", "txt"), lambda: bytes(self.disassemble())),
            "html": lambda: page_of(self.name, self._repr_html_()),
        }
        if format is None and formats.named_by(path) != "spv":
            advice = "disassemble() and cfg() are saved as pictures, and instructions is a table"
            formats.warn_of_suffix(path, "a SPIR-V binary", writers, advice)
        formats.save(path, format or "spv", writers, "a module")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Module) and np.array_equal(self.words, other.words)

    def __hash__(self) -> int:
        return hash(self.words.tobytes())

    def __repr__(self) -> str:
        from spvnb.views.core.html import plural

        stages = labels_table(self._contents, ["stages"])["stages"][0] or "no entry point"
        size = f"{plural(len(self._batch.opcodes), 'instruction')}, {self._batch.sizes[0]:,} bytes"
        return f"<spvnb.Module {self.name!r}: {stages}, {size}>"

    def _repr_html_(self) -> str:
        from spvnb.views.pages.cards import module_card

        return module_card(overview(self._batch), class_counts(self._batch))

    # What a corpus has too. The tables, such as `instructions`, are listed in tables.py.
    modules = shared.modules
    errors = shared.errors
    remapping = shared.remapping
    stats = shared.stats
    plot = shared.plot
    markov = shared.markov
    search = shared.search
    show_hits = shared.show_hits
    lint = shared.lint
    show_lint = shared.show_lint
    supported_by = shared.supported_by
    validate = shared.validate
    explore_markov = shared.explore_markov

    # Text and explanations

    def disassemble(
        self,
        raw_ids: bool = False,
        header: bool = True,
        *,
        indent: bool = True,
        offsets: bool = False,
        nested: bool = False,
        debug: bool = True,
        inline_constants: bool = False,
        source: bool = False,
        uniformity: bool = False,
        limit: int | None = 1000,
    ) -> Listing:
        """The listing: a linked view in a notebook, and as `str()` what spirv-dis prints.

        `raw_ids`, `header`, `indent`, `offsets` and `nested` (indent by control flow) match the
        flags of spirv-dis. `debug=False` hides debug instructions but keeps their names.
        `inline_constants` writes values in place of ids, which no assembler reads. `source`
        interleaves the lines of the source. `uniformity` adds the level of each result and of each
        block's control. The view shows at most `limit` instructions.

        Take a part with `listing["main"]` or `listing[100:140]`, and see `Listing.highlight`.
        """
        from spvnb.api.results.listing import listing_of
        from spvnb.text.disassembler.lines import Options

        options = Options(raw_ids, header, indent, offsets, nested, inline_constants, source)
        return listing_of(self._batch, options, debug, limit, uniformity)

    def word_view(self, *, raw_ids: bool = False, limit: int | None = 100) -> WordView:
        """The words in hex, coloured by field, beside what they mean; at most `limit` instructions.

        It is sliced and highlighted like a listing. For a damaged file, use `spvnb.word_view`.
        """
        from spvnb.api.results.word_view import WordView
        from spvnb.text.salvage import Salvage

        return WordView(Salvage.of(self._batch), raw_ids, limit)

    def explain(self, position: int | str) -> InstructionExplanation:
        """One instruction, operand by operand: its name, kind and words, and what each id is.

        Give its position; or an id as text ("%12", "main") for the instruction that defines it; or
        an opcode ("OpPhi") for the first instruction that has it.
        """
        from spvnb.api.results.study_views import InstructionExplanation

        return InstructionExplanation(self._batch, find_instruction(self._batch, position))

    def layout(self) -> ModuleLayout:
        """The sections that the specification divides a module into, drawn to scale.

        `.table` has the figures, and `layout["annotations"]` lists one section. For the layout of
        a buffer's members, see `reflect`.
        """
        from spvnb.api.results.study_views import ModuleLayout

        return ModuleLayout(self._batch)

    def source_view(
        self,
        function: str | int | None = None,
        *,
        color: str | None = None,
        limit: int | None = 1000,
    ) -> SourceView:
        """Each line of the embedded source beside the instructions that it became.

        `function`, a name or id, keeps to one function. `color` shades the lines by a figure of
        `line_costs`, where "cost" is short for "weighted_operations". The view shows at most
        `limit` instructions. Raises `SpirvError` if the module does not say where its code is from.

            module.source_view("main", color="cost")
        """
        from spvnb.api.results.study_views import SourceView

        return SourceView(self._batch, function, limit, color)

    def why_divergent(
        self, position: int | str, *, of: Literal["value", "control"] | None = None
    ) -> Divergence:
        """Why an instruction varies between invocations: each step back to where that begins.

            module.why_divergent("OpImageSampleImplicitLod", of="control")

        `position` is given as for `explain`. `of` asks about its result (or a branch's condition),
        or about reaching it; by default whichever varies more. `.table` has the steps.
        """
        from spvnb.api.results.divergence import Divergence

        if of not in (None, "value", "control"):
            raise SpirvError(f"of must be 'value', 'control' or None, not {of!r}")
        return Divergence(self._batch, find_instruction(self._batch, position), of)

    def explore(
        self, *, view: str = "listing", position: int | None = None
    ) -> Explorer[Any, Module]:
        """A widget with the module's summary, listing, words, graphs and reflection.

        An instruction that is clicked in one view is marked in the others. `view` and `position`
        say where to start, and are attributes of the result, as `module` is.
        """
        import spvnb  # Corpus is built on Module, so it is reached as a user's program reaches it.

        explorer = spvnb.Corpus(self._contents).explore()
        explorer.position, explorer.view = position, view
        return explorer

    # Ids and reflection

    def definition(self, id: int | str) -> Definition:
        """The instruction that defines an id, given as 12, "%12", "%v4float" or a name.

        Raises `SpirvError` if there is none, or if several ids have the name.
        """
        from spvnb.api.results.definition import describe

        return describe(self._batch, find_definition(self._batch, id))

    def uses(self, id: int | str) -> pd.DataFrame:
        """One row per operand that names an id, with the instruction's `text`.

        The id is given as for `definition`. Names and decorations of the id are uses too.
        """
        from spvnb.views.graphs.code import with_text

        return with_text(self._batch, uses_frame(self._batch, find_id(self._batch, id)))

    def reflect(
        self,
        entry_point: str | None = None,
        specialize: Specialization | None = None,
        *,
        stage: str | None = None,
    ) -> Reflection:
        """The module's resources, their layouts, and which parts of them are used.

        It covers every entry point, or those with the name `entry_point` and the execution model
        `stage`. `specialize` maps SpecIds or names to the values to use in place of the defaults.
        """
        from spvnb.api.results.reflection import Reflection

        return Reflection(self._batch, entry_point, specialize, stage)

    # Control flow and memory. A block is given by its label's id (12 or "%12"), or by its name.

    def dominates(self, first: int | str, second: int | str) -> bool:
        """Does every path from the function's entry to block `second` pass block `first`?

        A block dominates itself. No other block dominates one that cannot be reached.
        """

        return bool(dominators(self._batch).dominates(*self._two_blocks(first, second)))

    def post_dominates(self, first: int | str, second: int | str) -> bool:
        """Does every path from block `second` out of the function pass block `first`?

        A block post-dominates itself. No other block post-dominates one that has no way out.
        """

        return bool(post_dominators(self._batch).dominates(*self._two_blocks(first, second)))

    def is_outside_flow_control(
        self, start: int | str, end: int | str, *, conditional: bool = False
    ) -> bool:
        """Is block `end` reached from `start` by plain branches and steps over whole constructs?

        With `conditional`, a conditional branch that declares no merge is passed either way, as in
        SPIRV-Cross. So a `for` loop's test leads to its continue target.
        """
        return leads_to(
            self._batch, "over_constructs", *self._two_blocks(start, end), conditional=conditional
        )

    def is_branchless(self, start: int | str, end: int | str) -> bool:
        """Does `start` lead to `end` by blocks that end in `OpBranch` and declare no merge?"""

        return leads_to(self._batch, "branchless", *self._two_blocks(start, end))

    def does_nothing(self, start: int | str, end: int | str) -> bool:
        """Is the path branchless, with only debug instructions in the blocks before `end`?"""

        return leads_to(self._batch, "idle", *self._two_blocks(start, end))

    def later_writes(self, position: int) -> pd.DataFrame:
        """What may change the memory that the load at `position` read, until its function returns.

        One row per instruction, whose `reason` is write, atomic, call or barrier. In a loop these
        may stand before the load. Any other instruction that `accesses` has as a read will do too.
        """
        from spvnb.analysis.memory.later_writes import later_writes

        return later_writes(self._batch, position)

    def locate(self, position: int) -> InstructionDescriptor:
        """A name for the instruction at `position` that stays valid while other code is edited.

        Raises `SpirvError` for an instruction that is outside every block.
        """

        return locate(self._batch, position)

    def find(self, descriptor: InstructionDescriptor | str) -> int | None:
        """The position of the instruction that a descriptor, or its text, names, or None.

        The search starts at the descriptor's base and never leaves that block.
        """

        if isinstance(descriptor, str):
            descriptor = InstructionDescriptor.parse(descriptor)
        if not isinstance(descriptor, InstructionDescriptor):
            raise TypeError(f"find takes an InstructionDescriptor or its text, not {descriptor!r}")
        return find(self._batch, descriptor)

    # Graphs

    def cfg(
        self,
        function: int | str | None = None,
        *,
        instructions: bool | None = None,
        color: str | None = None,
        highlight: Blocks = (),
        highlight_positions: Positions = (),
        shade: pd.Series[Any] | Mapping[int, float] | None = None,
        unfold: Blocks = (),
        within: int | str | None = None,
        max_blocks: int | None = 40,
        max_lines: int | None = 30,
        debug: bool = False,
    ) -> Graph:
        """The control-flow graph of a function, given by name or id; by default the entry point.

        Blocks are given by id or name, one or many, or as a mask over `blocks` or rows of a table.
        If those named all lie in another function than the entry point, that one is the default.

        instructions: list each block's code (True), or only name it (False). By default code is
            listed unless the graph is folded, and then only in highlighted and unfolded blocks.
        color: "uniformity", or a figure of `block_costs` such as "max_live"; "cost" is short for
            "weighted_operations". Loop headers then show their trip counts.
        highlight: blocks to mark.
        highlight_positions: instructions to mark, with their blocks: positions, a mask over
            `instructions`, or rows of a table.
        shade: numbers indexed by block id, which colour the blocks.
        unfold: blocks to show however large the function is. A stack opens by its first block.
        within: draw only the innermost loop or selection that holds this block.
        max_blocks: a larger function is folded to about this many boxes. None never folds.
        max_lines: a longer block is cut to about this many lines. None never cuts.
        debug: also list `OpLine` and other debug information.
        """
        from spvnb.api.results.graph import Graph
        from spvnb.views.graphs.control_flow import Options, control_flow, focus

        check_limits(max_blocks=max_blocks, max_lines=max_lines)
        if color is not None and shade is not None:
            raise SpirvError("color and shade both fill the blocks; give one of them")
        options = Options(
            instructions, debug, max_blocks=max_blocks, max_lines=max_lines, color=color
        )
        number, options = focus(
            self._batch, options, function, highlight, highlight_positions, shade, unfold, within
        )
        draw = partial(control_flow, self._batch, number)
        return Graph(
            draw(options), partial(draw, replace(options, instructions=False, max_blocks=None))
        )

    def dominator_tree(
        self,
        function: int | str | None = None,
        *,
        post: bool = False,
        highlight: Blocks = (),
        shade: pd.Series[Any] | Mapping[int, float] | None = None,
        max_blocks: int | None = 60,
    ) -> Graph:
        """The tree in which each block hangs below the last one that every path to it must pass.

        With `post`, below the first one that every path from it to an exit must pass. The picture
        has the `max_blocks` nearest to the root. The other arguments are those of `cfg`.
        """
        from spvnb.api.results.graph import limited_graph
        from spvnb.views.graphs.dominators import dominator_tree
        from spvnb.views.graphs.emphasis import emphasis_in

        check_limits(max_blocks=max_blocks)
        number, emphasis = emphasis_in(self._batch, function, highlight, (), shade)
        return limited_graph(
            partial(dominator_tree, self._batch, number, post, emphasis), max_blocks
        )

    def call_graph(
        self, function: int | str | None = None, *, max_functions: int | None = 60
    ) -> Graph:
        """Which function calls which: all of them, or those that `function` reaches."""
        from spvnb.api.results.graph import limited_graph
        from spvnb.views.graphs.call_graph import call_graph

        check_limits(max_functions=max_functions)
        root = None if function is None else find_function(self._batch, function)
        return limited_graph(partial(call_graph, self._batch, root), max_functions)

    def type_graph(self, id: int | str | None = None, *, max_types: int | None = 40) -> Graph:
        """What a type is made of. Give a type or anything that has one, as for `definition`.

        With no id, all types of the module.
        """
        from spvnb.api.results.graph import limited_graph
        from spvnb.views.graphs.type_graph import type_graph

        check_limits(max_types=max_types)
        position = None if id is None else find_definition(self._batch, id)
        return limited_graph(partial(type_graph, self._batch, position), max_types)

    def dataflow(
        self,
        id: int | str,
        *,
        forward: bool = False,
        depth: int | None = None,
        max_instructions: int | None = 40,
    ) -> Graph:
        """What a value is made from or, with `forward`, what it feeds.

        The id is given as for `definition`. For a variable, the values are those stored in it, or
        loaded from it. Values are followed through stores and loads within a function, for at most
        `depth` steps. The picture has the `max_instructions` nearest ones.
        """
        from spvnb.api.results.graph import limited_graph
        from spvnb.views.graphs.value_graph import value_graph

        check_limits(depth=depth, max_instructions=max_instructions)
        draw = partial(value_graph, self._batch, find_definition(self._batch, id), forward, depth)
        return limited_graph(draw, max_instructions)

    # Running

    def run(
        self,
        inputs: Mapping[ResourceKey, Any] | None = None,
        *,
        entry_point: str | None = None,
        stage: str | None = None,
        specialize: Specialization | None = None,
        groups: int | Sequence[int] = (1, 1, 1),
        workgroup_size: int | Sequence[int] | None = None,
        subgroup_size: int | None = None,
        seed: int | None = None,
        max_steps: int = 1_000_000,
    ) -> Run:
        """Run a vertex, fragment or compute shader, or an OpenCL kernel, on the CPU.

        Parameters
        ----------
        inputs
            By a resource's name, its block's name, its id, its `(set, binding)`, or the name of a
            built-in. A value is dicts and lists (a matrix is a list of columns), a NumPy array, or
            a buffer's bytes. An image is an array, a `spvnb.Sampler`, or a tuple of both. Inputs
            with a leading axis give that many vertices or fragments.
        entry_point, stage
            The name and the execution model that choose among several entry points.
        specialize
            Values of specialization constants, by SpecId or name.
        groups
            How many workgroups there are along x, y and z.
        workgroup_size
            For a kernel that declares none. It is 1 by default.
        subgroup_size
            A power of two from 4 to 128. It is 32 by default, or what a kernel requires.
        seed
            Makes what is not given random and tame, where it would be zero.
        max_steps
            The most instructions that invocations may take together before the run is an error.

        Examples
        --------
        >>> module = spvnb.examples()["glsl/reduce.comp.spv"]
        >>> module.run(seed=1, groups=2).invocations
        512
        """
        from spvnb.api.results.run import Run
        from spvnb.execution.starting import Request, execute

        settings = specialize, seed, max_steps, subgroup_size, groups, workgroup_size
        return Run(self, execute(self._batch, Request(inputs, entry_point, stage, *settings)))

    def render(
        self,
        width: int = 256,
        height: int = 256,
        inputs: Mapping[ResourceKey, Any] | None = None,
        *,
        output: ResourceKey | None = None,
        entry_point: str | None = None,
        specialize: Specialization | None = None,
        subgroup_size: int | None = None,
        seed: int | None = None,
        max_steps: int = 1_000_000,
    ) -> Picture:
        """Run a fragment shader for every pixel, and show what it writes.

        `FragCoord` is each pixel's centre. An input of two floats that is not given runs from
        (0, 0) at the top left to (1, 1), as texture coordinates over the screen do.

        Parameters
        ----------
        width, height
            In pixels.
        inputs
            As for `run`. An input that differs between pixels has the axes `(height, width)` first.
        output
            The variable to show. By default it is the output with the lowest location.
        entry_point, specialize, subgroup_size, seed, max_steps
            As for `run`.

        Examples
        --------
        >>> module = spvnb.examples()["glsl/raymarch.frag.spv"]
        >>> module.render(16, 8, {"frame": {"resolution": [16, 8]}}).array.shape
        (8, 16, 4)
        """
        from spvnb.api.results.picture import Picture
        from spvnb.api.results.run import Run
        from spvnb.execution.starting import Request, execute

        settings = specialize, seed, max_steps, subgroup_size
        request = Request(inputs, entry_point, "Fragment", *settings, picture=(width, height))
        return Picture(Run(self, execute(self._batch, request)), width, height, output)

    # Edits, each of which gives a new module

    def remap(
        self,
        flags: Remap | int = Remap.DO_EVERYTHING,
        *,
        keep_names: Iterable[str] = (),
        dense: bool = False,
    ) -> Self:
        """The module after the passes that `flags` (see `spvnb.Remap`) select.

        `keep_names` are names, or patterns such as `"light*"`, that `STRIP` leaves in place.
        `dense` numbers the ids from 1 in order of definition, in place of any MAP flag. The
        result's `remapping` tells what was done. A module whose ids cannot all be followed, such
        as one with an unknown opcode, raises `SpirvError`.
        """
        from spvnb.api.results.remapping import remap

        contents, errors, record = remap(self._contents, flags, keep_names, dense)
        for error in errors:
            raise error
        module = type(self)(contents)
        module._kept["remapping"] = record
        return module

    @property
    def fingerprint(self) -> str:
        """64 hex digits that are equal for modules that differ only in ids and debug information.

        The generator, the order of declarations, and unused types and constants do not count
        either. A module that `remap` refuses is hashed word for word.
        """
        from spvnb.transform.fingerprint import fingerprints

        return fingerprints(self._batch)[0]

    def set_name(self, id: int | str, name: str | None, *, member: int | str | None = None) -> Self:
        """With the debug name of an id, or of a struct's `member`, set; None removes it.

        An id is its number, its name or its spelling in the listing (`"%i_0"`). A member is its
        number or its name; a variable then stands for the struct that it holds.
        """
        from spvnb.transform.edits import find_target, set_name

        return self._edited(set_name(self._batch, find_target(self._batch, id, member), name))

    def set_decoration(
        self,
        id: int | str,
        decoration: str | int,
        *values: int | float | str,
        member: int | str | None = None,
    ) -> Self:
        """With a decoration added to an id or a `member` (see `set_name`), or its values changed.

            module.set_decoration("color", "Location", 2)
            module.set_decoration("Scene", "RowMajor", member="view")

        A capability or extension that it needs is declared too.
        """
        from spvnb.transform.decorating import set_decoration
        from spvnb.transform.edits import find_target

        target = find_target(self._batch, id, member)
        return self._edited(set_decoration(self._batch, target, decoration, values))

    def remove_decoration(
        self, id: int | str, decoration: str | int, *, member: int | str | None = None
    ) -> Self:
        """Without this decoration on an id or a `member` (see `set_name`), which must have it."""
        from spvnb.transform.decorating import remove_decoration
        from spvnb.transform.edits import find_target

        target = find_target(self._batch, id, member)
        return self._edited(remove_decoration(self._batch, target, decoration))

    def rebind(
        self, resource: ResourceKey, *, set: int | None = None, binding: int | None = None
    ) -> Self:
        """With a resource moved to another descriptor set, another binding, or both.

        `resource` is its name, its block's name, its id, or its present `(set, binding)`.
        """
        from spvnb.transform.decorating import rebind

        return self._edited(rebind(self._batch, resource, set, binding))

    def set_spec_defaults(self, values: Specialization) -> Self:
        """With new defaults, by SpecId or name, for constants that can still be specialized."""
        from spvnb.ir.constants import specialized

        return self._edited(specialized(self._batch, values))

    def reserve_ids(self, count: int) -> Self:
        """With room for `count` fresh ids, which are `range(new.bound - count, new.bound)`."""
        from spvnb.transform.edits import reserve_ids

        return self._edited(reserve_ids(self._batch, count))

    def flatten_block(self, block: ResourceKey, *, location: int | None = None) -> Self:
        """With a uniform block turned into a plain uniform array, which OpenGL has and Vulkan not.

        Its members must all be of one scalar, vector or matrix type; any other block is refused
        with the reason. The array takes the block's name, and `location` or the next free one.
        """
        from spvnb.transform.flatten import flatten_block

        return self._edited(flatten_block(self._batch, block, location))

    def extract(self, entry_point: str | None = None, *, stage: str | None = None) -> Self:
        """With only one entry point, and without all that it does not need.

        Ids and capabilities stay as they are. A module that `remap` refuses raises `SpirvError`.

        Parameters
        ----------
        entry_point
            Its name, which may be left out if only one fits.
        stage
            Its execution model, such as "Fragment", for entry points that have one name.

        Examples
        --------
        >>> kernels = spvnb.examples()["opencl/blas.cl.spv"]
        >>> kernels.extract("saxpy").entry_points.entry_point.tolist()
        ['saxpy']
        """
        from spvnb.transform.extraction import extract

        return self._edited(extract(self._batch, entry_point, stage))

    # Through spirv-opt

    def optimize(self, *flags: str, timeout: float = 60) -> Self:
        """What spirv-opt makes of the module, given these `flags` or else "-O".

        Raises `SpirvError` if spirv-opt is not on PATH, does not take the flags, refuses the
        module, crashes, or runs for more than `timeout` seconds.

            module.optimize("-Os", "--strip-debug")
        """
        from spvnb.io.loading.optimized import optimized

        contents, errors = optimized(self._contents, flags, timeout)
        for error in errors:
            raise error
        return type(self)(contents)

    def passes(
        self,
        *flags: str,
        metrics: str | Sequence[str] = (),
        debug: bool = True,
        timeout: float = 60,
    ) -> ModulePasses:
        """`optimize` a pass at a time: the figures, the diff and the module after each.

        `flags` and `timeout` are those of `optimize`; `metrics` and `debug` are those of
        `spvnb.compare`.

            module.passes("-O").diff("ssa-rewrite")
        """
        from spvnb.api.results.passes import ModulePasses, try_passes

        trial, errors = try_passes(self._contents, flags, metrics, debug, timeout)
        for error in errors:
            raise error
        return ModulePasses(trial)

    def _edited(self, batch: Batch) -> Self:
        edited = decode_one(self.name, batch.words, self._headers)
        return type(self)(Contents([edited], self._contents.extras))

    def _two_blocks(self, first: int | str, second: int | str) -> tuple[int, int]:
        return find_block(self._batch, first), find_block(self._batch, second)

    def _table(self, table: Table) -> pd.DataFrame:
        for error in table.refusals(self._batch):
            raise error
        return super()._table(table)

    def _batch_named(self, name: str) -> Batch:
        if name != self.name:
            raise NotFoundError(f"the hit is in another module, {name!r}", source=self.name)
        return self._batch
