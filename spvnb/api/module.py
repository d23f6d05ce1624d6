"""`Module`: one SPIR-V module.

Views and transforms are imported by the methods that use them, so that a program starts sooner.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from spvnb.api import module_flow, module_graphs, module_text, shared
from spvnb.api.base import OneModule
from spvnb.api.tables import Table
from spvnb.binary.batch import Batch
from spvnb.binary.decoding import decode_one
from spvnb.binary.oddities import module_warnings
from spvnb.io.loading.contents import Contents
from spvnb.io.loading.summary import labels_table
from spvnb.ir.id_lookup import find_definition, find_id
from spvnb.ir.overview import class_counts, overview
from spvnb.ir.tables import version_name
from spvnb.ir.uses import uses_frame
from spvnb.support import formats
from spvnb.support.errors import NotFoundError
from spvnb.support.files import StrPath
from spvnb.transform.flags import Remap
from spvnb.views.core.saving import page_of

if TYPE_CHECKING:
    from spvnb.analysis.reflect.objects import ResourceKey
    from spvnb.api.results.definition import Definition
    from spvnb.api.results.passes import ModulePasses
    from spvnb.api.results.picture import Picture
    from spvnb.api.results.reflection import Reflection
    from spvnb.api.results.run import Run
    from spvnb.ir.constants import Specialization
    from spvnb.widgets.explorer import Explorer


class Module(OneModule):
    """One SPIR-V module: a compiled shader or kernel, to look into, run and edit.

    Get one from `spvnb.read`, `spvnb.assemble`, `spvnb.compile` or `corpus[name]`. At the end of a
    notebook cell it shows a summary card. It has the same tables and statistics as a corpus.

    A module is immutable, so each edit gives a new one. Modules with the same words are equal.

    An instruction is known by its *position*, which counts from 0 in file order. An *id* is the
    number by which SPIR-V refers to a result, written `%12` in a listing.

    Examples
    --------
    >>> module = spvnb.examples()["teaching/for.frag.spv"]
    >>> module
    <spvnb.Module 'teaching/for.frag.spv': Fragment, 74 instructions, 1,392 bytes>
    >>> module.instructions.opcode.head(3).tolist()
    ['OpCapability', 'OpExtInstImport', 'OpMemoryModel']
    """

    @property
    def name(self) -> str:
        """The module's name: its name in the corpus, or that of the file that it was read from."""
        return self._batch.names[0]

    @property
    def words(self) -> NDArray[np.uint32]:
        """The module as 32-bit words, in native byte order and without trailing padding.

        The array is read-only. Its first five words are the header.

        Examples
        --------
        >>> hex(spvnb.examples()["teaching/for.frag.spv"].words[0])  # the magic number
        '0x7230203'
        """
        return np.frombuffer(memoryview(self._batch.words.data).toreadonly(), np.uint32)

    @property
    def version(self) -> str:
        """The version of SPIR-V that the header gives, such as `"1.3"`."""
        return version_name(int(self._batch.words[1]))

    @property
    def generator(self) -> str:
        """The tool that made the module, as Khronos' registry names it.

        Examples
        --------
        >>> spvnb.examples()["teaching/for.frag.spv"].generator
        'Khronos Glslang Reference Front End'
        """
        return self._batch.grammar.generator_name(int(self._batch.words[2]))

    @property
    def bound(self) -> int:
        """The header's claim that every id is below this number."""
        return int(self._batch.words[3])

    @property
    def warnings(self) -> list[str]:
        """What is odd about the module, though it could be read: a message for each oddity.

        An empty list does not mean that the module is valid. `validate` tells that.

        Examples
        --------
        >>> data = spvnb.examples()["teaching/for.frag.spv"].to_bytes()
        >>> spvnb.load({"padded": data + bytes(8)})["padded"].warnings
        ['word 348: 8 bytes of zero padding after the last instruction']
        """
        return module_warnings(self._batch)[0]

    def to_bytes(self) -> bytes:
        """Get the binary, as a `.spv` file holds it.

        Returns
        -------
        bytes
            For a module that was not edited, exactly the input, with its byte order and padding.

        Examples
        --------
        >>> module = spvnb.examples()["teaching/for.frag.spv"]
        >>> len(module.to_bytes())
        1392
        >>> spvnb.read(module.to_bytes()) == module
        True
        """
        return self._batch.to_bytes(0)

    def save(self, path: StrPath, *, format: str | None = None) -> None:
        """Write the module to a file, as a binary unless `format` says otherwise.

        The write is atomic, so a failure leaves an older file whole.

        Parameters
        ----------
        path : str or path-like
            The file. Without `format`, a suffix that promises another format, such as `.spvasm`,
            gets the binary and a warning.
        format : {"spv", "spvasm", "txt", "html"}, optional
            `"spv"` is the binary, and the default. `"spvasm"` and `"txt"` are the listing, and
            `"html"` is the card that a notebook shows.

        Examples
        --------
        >>> module = spvnb.examples()["teaching/for.frag.spv"]
        >>> module.save("for.spv")
        >>> module.save("for.spvasm", format="spvasm")
        >>> spvnb.read("for.spv") == module
        True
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
    disassemble = module_text.disassemble
    word_view = module_text.word_view
    explain = module_text.explain
    layout = module_text.layout
    source_view = module_text.source_view
    why_divergent = module_text.why_divergent

    def explore(
        self, *, view: str = "listing", position: int | None = None
    ) -> Explorer[Any, Module]:
        """Open a widget with the module's summary, listing, words, graphs and reflection.

        An instruction that is clicked in one view is marked in the others.

        Parameters
        ----------
        view : str, default "listing"
            The view to start in, such as `"summary"`, `"words"`, `"graph"` or `"reflection"`.
        position : int, optional
            The position of the instruction to start at.

        Returns
        -------
        Explorer
            Its attributes `module`, `view` and `position` hold what is selected.

        Examples
        --------
        >>> module = spvnb.examples()["teaching/for.frag.spv"]
        >>> explorer = module.explore(view="words", position=45)
        >>> explorer.view, explorer.position
        ('words', 45)
        """
        import spvnb  # Corpus is built on Module, so it is reached as a user's program reaches it.

        explorer = spvnb.Corpus(self._contents).explore()
        explorer.position, explorer.view = position, view
        return explorer

    # Ids and reflection

    def definition(self, id: int | str) -> Definition:
        """Find the instruction that defines an id.

        Parameters
        ----------
        id : int or str
            The id's number (`12`), its spelling in the listing (`"%12"`, `"%i_0"`), or its name.

        Returns
        -------
        Definition
            The instruction's `position`, `opcode` and `text`, with the id's `type`, `decorations`
            and more.

        Raises
        ------
        SpirvError
            If nothing defines the id, or if several ids have the name.

        Examples
        --------
        >>> module = spvnb.examples()["teaching/for.frag.spv"]
        >>> module.definition("sum")
        <Definition of 9 at position 36: %sum = OpVariable %_ptr_Function_float Function>
        >>> module.definition("%29").type
        'f32'
        """
        from spvnb.api.results.definition import describe

        return describe(self._batch, find_definition(self._batch, id))

    def uses(self, id: int | str) -> pd.DataFrame:
        """List the instructions that use an id.

        Names and decorations of the id are uses too.

        Parameters
        ----------
        id : int or str
            The id's number (`12`), its spelling in the listing (`"%12"`, `"%i_0"`), or its name.

        Returns
        -------
        pandas.DataFrame
            One row per operand that names the id, with the instruction's `text`.

        Examples
        --------
        >>> module = spvnb.examples()["teaching/for.frag.spv"]
        >>> module.uses("sum")[["position", "text"]]
           position                      text
        0         8         OpName %sum "sum"
        1        39     OpStore %sum %float_0
        2        57  %28 = OpLoad %float %sum
        3        59          OpStore %sum %29
        4        69  %35 = OpLoad %float %sum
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
        """Describe the module's resources, their layouts, and which parts of them are used.

        It covers every entry point, unless `entry_point` or `stage` chooses some.

        Parameters
        ----------
        entry_point : str, optional
            Cover only the entry points with this name.
        specialize : dict, optional
            Values of specialization constants, by SpecId or name, in place of their defaults.
        stage : str, optional
            Cover only the entry points of this stage, such as `"Fragment"` or `"frag"`.

        Returns
        -------
        Reflection
            A view, with tables such as `resources`, `members` and `entry_points`.

        Examples
        --------
        >>> module = spvnb.examples()["glsl/reduce.comp.spv"]
        >>> bound = module.reflect().resources.dropna(subset="binding")
        >>> bound[["name", "kind", "set", "binding", "written"]]
             name            kind  set  binding  written
        5  source  storage_buffer    0        0    False
        6  result  storage_buffer    0        1     True
        """
        from spvnb.api.results.reflection import Reflection

        return Reflection(self._batch, entry_point, specialize, stage)

    # Control flow and memory
    dominates = module_flow.dominates
    post_dominates = module_flow.post_dominates
    is_outside_flow_control = module_flow.is_outside_flow_control
    is_branchless = module_flow.is_branchless
    does_nothing = module_flow.does_nothing
    later_writes = module_flow.later_writes
    locate = module_flow.locate
    find = module_flow.find

    # Graphs
    cfg = module_graphs.cfg
    dominator_tree = module_graphs.dominator_tree
    call_graph = module_graphs.call_graph
    type_graph = module_graphs.type_graph
    dataflow = module_graphs.dataflow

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

        It needs no GPU or driver. What is not given is zero, unless there is a `seed`.

        Parameters
        ----------
        inputs : dict, optional
            By a resource's name, its block's name, its id, its `(set, binding)`, or the name of a
            built-in. A value is dicts and lists (a matrix is a list of columns), a NumPy array, or
            a buffer's bytes. An image is an array, a `spvnb.Sampler`, or a tuple of both. Inputs
            with a leading axis give that many vertices or fragments.
        entry_point : str, optional
            The entry point's name. It may be left out if only one fits.
        stage : str, optional
            The entry point's stage, such as `"Fragment"` or `"frag"`, to choose among several.
        specialize : dict, optional
            Values of specialization constants, by SpecId or name, in place of their defaults.
        groups : int or sequence of int, default (1, 1, 1)
            How many workgroups there are along x, y and z.
        workgroup_size : int or sequence of int, optional
            For a kernel that declares none. By default it is 1.
        subgroup_size : int, optional
            A power of two from 4 to 128. By default it is 32, or what a kernel requires.
        seed : int, optional
            Makes what is not given random and tame (floats from 0.1 to 1, integers from 0 to 7),
            where it would be zero.
        max_steps : int, default 1_000_000
            The most instructions that invocations may take together before the run is an error.

        Returns
        -------
        Run
            Its `outputs` and `value` have the results, `trace` has an invocation's steps, and
            `problems` has what the specification leaves undefined.

        Examples
        --------
        Four fragments, each of which sums the numbers below its `count`:

        >>> module = spvnb.examples()["teaching/for.frag.spv"]
        >>> module.run({"count": [2, 3, 4, 5]}).outputs["result"].tolist()
        [1.0, 3.0, 6.0, 10.0]

        Two workgroups, each of which sums 256 values:

        >>> module = spvnb.examples()["glsl/reduce.comp.spv"]
        >>> run = module.run({"source": [0.5] * 300, "range": {"count": 300}}, groups=2)
        >>> run.invocations, run.outputs["sums"][:2].tolist()
        (512, [128.0, 22.0])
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
        width, height : int, default 256
            The picture's size in pixels.
        inputs : dict, optional
            As for `run`. An input that differs between pixels has the axes `(height, width)` first.
        output : str or int, optional
            The name or id of the variable to show. By default it is the output with the lowest
            location.
        entry_point : str, optional
            The entry point's name. It may be left out if only one fits.
        specialize : dict, optional
            Values of specialization constants, by SpecId or name, in place of their defaults.
        subgroup_size : int, optional
            A power of two from 4 to 128. By default it is 32.
        seed : int, optional
            Makes what is not given random and tame (floats from 0.1 to 1, integers from 0 to 7),
            where it would be zero.
        max_steps : int, default 1_000_000
            The most instructions that invocations may take together before the run is an error.

        Returns
        -------
        Picture
            A notebook shows it. Its `array` has the pixels, and its `run` is the `Run` behind them.

        Examples
        --------
        >>> module = spvnb.examples()["teaching/color.frag.spv"]
        >>> picture = module.render(16, 8, {"vertexColor": [1, 0.5, 0]})
        >>> picture.array.shape, picture.array[0, 0].tolist()
        ((8, 16, 4), [1.0, 0.5, 0.0, 1.0])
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
        """Strip the module, remove what is dead, and renumber its ids by what they are.

        As with `spirv-remap`, modules that are alike then have like words, and compress better.

        Parameters
        ----------
        flags : Remap or int, default Remap.DO_EVERYTHING
            The passes to run, joined by `|`, such as `Remap.STRIP | Remap.DCE_ALL`.
        keep_names : iterable of str, optional
            Names, or patterns such as `"light*"`, that `STRIP` leaves in place.
        dense : bool, default False
            Number the ids from 1 in order of definition, in place of any MAP flag.

        Returns
        -------
        Module
            A new module, whose `remapping` tells what was done.

        Raises
        ------
        SpirvError
            If the module's ids cannot all be followed, as when it has an unknown opcode.

        Examples
        --------
        >>> module = spvnb.examples()["teaching/for.frag.spv"]
        >>> len(module.to_bytes()), len(module.remap().to_bytes())
        (1392, 752)
        >>> module.remap(keep_names=["sum"], dense=True).definition("sum").name
        'sum'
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

        Examples
        --------
        >>> module = spvnb.examples()["teaching/for.frag.spv"]
        >>> renamed = module.set_name("sum", "total")
        >>> renamed == module, renamed.fingerprint == module.fingerprint
        (False, True)
        """
        from spvnb.transform.fingerprint import fingerprints

        return fingerprints(self._batch)[0]

    def set_name(self, id: int | str, name: str | None, *, member: int | str | None = None) -> Self:
        """Set or remove the debug name of an id, or of a struct's member.

        Parameters
        ----------
        id : int or str
            The id's number (`12`), its spelling in the listing (`"%12"`, `"%i_0"`), or its name.
        name : str or None
            The new name. None removes the name.
        member : int or str, optional
            The number or name of a struct's member, to edit that in place of the struct. A variable
            then stands for the struct that it holds.

        Returns
        -------
        Module
            A new module. This one is unchanged.

        Examples
        --------
        >>> module = spvnb.examples()["teaching/for.frag.spv"]
        >>> module.set_name("sum", "total").definition("total").text
        '%total = OpVariable %_ptr_Function_float Function'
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
        """Add a decoration to an id or a struct's member, or change the decoration's values.

        A capability or extension that the decoration needs is declared too.

        Parameters
        ----------
        id : int or str
            The id's number (`12`), its spelling in the listing (`"%12"`, `"%i_0"`), or its name.
        decoration : str or int
            The decoration's name in the specification, such as `"Location"`, or its number.
        *values : int, float or str
            Its parameters, if it has any. An enumerant goes by name, as `"Position"` for `BuiltIn`.
        member : int or str, optional
            The number or name of a struct's member, to edit that in place of the struct. A variable
            then stands for the struct that it holds.

        Returns
        -------
        Module
            A new module. This one is unchanged.

        Examples
        --------
        >>> module = spvnb.examples()["glsl/pbr.vert.spv"]
        >>> edited = module.set_decoration("uv", "Location", 7)
        >>> edited = edited.set_decoration("Scene", "RowMajor", member="view")
        >>> edited.decorations.query("name == 'uv'").text.tolist()
        ['7']
        >>> edited.members.query("path == 'view'").majorness.tolist()
        ['RowMajor']
        """
        from spvnb.transform.decorating import set_decoration
        from spvnb.transform.edits import find_target

        target = find_target(self._batch, id, member)
        return self._edited(set_decoration(self._batch, target, decoration, values))

    def remove_decoration(
        self, id: int | str, decoration: str | int, *, member: int | str | None = None
    ) -> Self:
        """Remove a decoration from an id or a struct's member.

        Parameters
        ----------
        id : int or str
            The id's number (`12`), its spelling in the listing (`"%12"`, `"%i_0"`), or its name.
        decoration : str or int
            The decoration's name in the specification, such as `"Location"`, or its number.
        member : int or str, optional
            The number or name of a struct's member, to edit that in place of the struct. A variable
            then stands for the struct that it holds.

        Returns
        -------
        Module
            A new module. This one is unchanged.

        Raises
        ------
        SpirvError
            If the id or member does not have the decoration.

        Examples
        --------
        >>> module = spvnb.examples()["teaching/for.frag.spv"]
        >>> module.decorations.decoration.tolist()
        ['Flat', 'Location', 'Location']
        >>> module.remove_decoration("count", "Flat").decorations.decoration.tolist()
        ['Location', 'Location']
        """
        from spvnb.transform.decorating import remove_decoration
        from spvnb.transform.edits import find_target

        target = find_target(self._batch, id, member)
        return self._edited(remove_decoration(self._batch, target, decoration))

    def rebind(
        self, resource: ResourceKey, *, set: int | None = None, binding: int | None = None
    ) -> Self:
        """Move a resource to another descriptor set, another binding, or both.

        A binding that is taken is not refused, since that is valid and a swap passes through it.

        Parameters
        ----------
        resource : str, int or tuple of int
            The resource's name, its block's name, its id, or its present `(set, binding)`.
        set, binding : int, optional
            The new descriptor set and the new binding. One that is left out stays as it is.

        Returns
        -------
        Module
            A new module. This one is unchanged.

        Examples
        --------
        >>> module = spvnb.examples()["glsl/reduce.comp.spv"]
        >>> moved = module.rebind("source", set=2, binding=5)
        >>> moved.resources.dropna(subset="binding")[["name", "set", "binding"]]
             name  set  binding
        5  source    2        5
        6  result    0        1
        """
        from spvnb.transform.decorating import rebind

        return self._edited(rebind(self._batch, resource, set, binding))

    def set_spec_defaults(self, values: Specialization) -> Self:
        """Change the defaults of specialization constants, which can still be specialized after.

        Parameters
        ----------
        values : dict
            The new defaults, by SpecId or name.

        Returns
        -------
        Module
            A new module. This one is unchanged.

        Raises
        ------
        SpirvError
            If there is no such constant, or its type cannot hold the value.

        Examples
        --------
        >>> module = spvnb.examples()["teaching/spec_constants.comp.spv"]
        >>> edited = module.set_spec_defaults({1: 16, "NEGATE": True})
        >>> edited.spec_constants.query("spec_id > 0")[["spec_id", "name", "text"]]
           spec_id    name  text
        0        1   COUNT    16
        1        2   SCALE   0.5
        2        3  NEGATE  true
        """
        from spvnb.ir.constants import specialized

        return self._edited(specialized(self._batch, values))

    def reserve_ids(self, count: int) -> Self:
        """Raise the header's bound, to make room for fresh ids.

        Parameters
        ----------
        count : int
            How many fresh ids there are to be.

        Returns
        -------
        Module
            A new module, whose fresh ids are `range(new.bound - count, new.bound)`.

        Examples
        --------
        >>> module = spvnb.examples()["teaching/for.frag.spv"]
        >>> module.bound, module.reserve_ids(3).bound
        (36, 39)
        """
        from spvnb.transform.edits import reserve_ids

        return self._edited(reserve_ids(self._batch, count))

    def flatten_block(self, block: ResourceKey, *, location: int | None = None) -> Self:
        """Turn a uniform block into a plain uniform array, which OpenGL has and Vulkan does not.

        The array takes the block's name, and member *n* becomes element *n*.

        Parameters
        ----------
        block : str, int or tuple of int
            The resource's name, its block's name, its id, or its `(set, binding)`.
        location : int, optional
            The array's location. By default it is the next free one.

        Returns
        -------
        Module
            A new module. This one is unchanged.

        Raises
        ------
        SpirvError
            With the reason, unless the members are all of one scalar, vector or matrix type.

        Examples
        --------
        >>> module = spvnb.examples()["glsl/skinning.vert.spv"]
        >>> flat = module.flatten_block("camera", location=4)
        >>> flat.variables.query("name == 'Camera'")[["type", "storage_class", "location"]]
                            type    storage_class  location
        9  array<mat4x4<f32>, 1>  UniformConstant         4
        """
        from spvnb.transform.flatten import flatten_block

        return self._edited(flatten_block(self._batch, block, location))

    def extract(self, entry_point: str | None = None, *, stage: str | None = None) -> Self:
        """Keep one entry point, and drop all that it does not need.

        Ids and capabilities stay as they are.

        Parameters
        ----------
        entry_point : str, optional
            The entry point's name. It may be left out if only one fits.
        stage : str, optional
            The entry point's stage, such as `"Fragment"` or `"frag"`, to choose among several.

        Returns
        -------
        Module
            A new module. This one is unchanged.

        Raises
        ------
        SpirvError
            If not exactly one entry point fits, or if `remap` would refuse the module.

        Examples
        --------
        >>> kernels = spvnb.examples()["opencl/blas.cl.spv"]
        >>> kernels.entry_points.entry_point.tolist()
        ['saxpy', 'scale', 'transpose']
        >>> kernels.extract("saxpy").entry_points.entry_point.tolist()
        ['saxpy']
        """
        from spvnb.transform.extraction import extract

        return self._edited(extract(self._batch, entry_point, stage))

    # Through spirv-opt

    def optimize(self, *flags: str, timeout: float = 60) -> Self:
        """Run `spirv-opt` on the module.

        Parameters
        ----------
        *flags : str
            The flags of `spirv-opt`, each as a string of its own. By default `"-O"`.
        timeout : float, default 60
            The most seconds that one run of `spirv-opt` may take.

        Returns
        -------
        Module
            What `spirv-opt` wrote, as a new module.

        Raises
        ------
        SpirvError
            If `spirv-opt` is not on PATH, does not take the flags, refuses the module, crashes, or
            runs for more than `timeout` seconds.

        Examples
        --------
        >>> module = spvnb.examples()["teaching/for.frag.spv"]
        >>> small = module.optimize("-Os", "--strip-debug")  # needs spirv-opt
        >>> len(module.phis), len(small.phis)
        (0, 4)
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
        """Run `spirv-opt` a pass at a time, to see what each pass does to the module.

        Parameters
        ----------
        *flags : str
            The flags of `spirv-opt`, each as a string of its own. By default `"-O"`.
        metrics : str or sequence of str, optional
            Figures to follow beside the size, instructions, blocks and loops: opcodes, or figures
            of `costs` such as `"max_live"`, as for `spvnb.compare`.
        debug : bool, default True
            Count the debug instructions in those figures.
        timeout : float, default 60
            The most seconds that one run of `spirv-opt` may take.

        Returns
        -------
        ModulePasses
            Its `table` has the figures after each pass. `diff(step)` shows what one changed, and
            `module(step)` is the module after it.

        Raises
        ------
        SpirvError
            In the same cases as `optimize`.

        Examples
        --------
        >>> module = spvnb.examples()["teaching/for.frag.spv"]
        >>> passes = module.passes("--ssa-rewrite", metrics="OpLoad")  # needs spirv-opt
        >>> passes.table[["step", "pass_name", "OpLoad"]]
           step       pass_name  OpLoad
        0     0  read-and-write       6
        1     1     ssa-rewrite       1
        """
        from spvnb.api.results.passes import ModulePasses, try_passes

        trial, errors = try_passes(self._contents, flags, metrics, debug, timeout)
        for error in errors:
            raise error
        return ModulePasses(trial)

    def _edited(self, batch: Batch) -> Self:
        edited = decode_one(self.name, batch.words, self._headers)
        return type(self)(Contents([edited], self._contents.extras))

    def _table(self, table: Table) -> pd.DataFrame:
        for error in table.refusals(self._batch):
            raise error
        return super()._table(table)

    def _batch_named(self, name: str) -> Batch:
        if name != self.name:
            raise NotFoundError(f"the hit is in another module, {name!r}", source=self.name)
        return self._batch
