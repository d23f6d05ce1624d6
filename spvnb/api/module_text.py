"""The methods of `Module` that show it as text, or explain a part of it.

Views are imported by the methods that use them, so that a program starts sooner.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from spvnb.api.base import OneModule
from spvnb.ir.positions import find_instruction
from spvnb.support.errors import SpirvError

if TYPE_CHECKING:
    from spvnb.api.results.divergence import Divergence
    from spvnb.api.results.listing import Listing
    from spvnb.api.results.study_views import InstructionExplanation, ModuleLayout, SourceView
    from spvnb.api.results.word_view import WordView


def disassemble(
    self: OneModule,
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
    """Show the module as assembly text.

    In a notebook the listing is a linked view, and its `str()` is what `spirv-dis` prints.
    `raw_ids`, `header`, `indent`, `offsets` and `nested` match the flags of that program.

    Parameters
    ----------
    raw_ids : bool, default False
        Write `%12` in place of friendly names.
    header : bool, default True
        Start with the comments that give the version, generator and bound.
    indent : bool, default True
        Align the opcodes in a column.
    offsets : bool, default False
        End each line with the instruction's offset in bytes.
    nested : bool, default False
        Indent blocks by their control flow.
    debug : bool, default True
        Keep the debug instructions. Ids keep their names without them.
    inline_constants : bool, default False
        Write values in place of the ids of constants, which no assembler reads.
    source : bool, default False
        Interleave the lines of the source, as comments.
    uniformity : bool, default False
        Add the level of uniformity of each result, and of each block's control.
    limit : int or None, default 1000
        The most instructions that the view shows, or None for all. The text is never cut.

    Returns
    -------
    Listing
        Take a part with `listing["main"]` or `listing[100:140]`, and mark instructions with
        `listing.highlight`.

    Examples
    --------
    >>> module = spvnb.examples()["teaching/for.frag.spv"]
    >>> print(module.disassemble(indent=False)[55:60])
    %26 = OpLoad %int %i
    %27 = OpConvertSToF %float %26
    %28 = OpLoad %float %sum
    %29 = OpFAdd %float %28 %27
    OpStore %sum %29
    """
    from spvnb.api.results.listing import listing_of
    from spvnb.text.disassembler.lines import Options

    if isinstance(raw_ids, str):
        raise TypeError(
            f"raw_ids is True or False; for one function, use disassemble()[{raw_ids!r}]"
        )
    options = Options(raw_ids, header, indent, offsets, nested, inline_constants, source)
    return listing_of(self._batch, options, debug, limit, uniformity)


def word_view(self: OneModule, *, raw_ids: bool = False, limit: int | None = 100) -> WordView:
    """Show the module's words in hex, coloured by field, beside what they mean.

    For a damaged file that does not load, use `spvnb.word_view`.

    Parameters
    ----------
    raw_ids : bool, default False
        Write `%12` in place of friendly names.
    limit : int or None, default 100
        The most instructions that the view shows, or None for all.

    Returns
    -------
    WordView
        It is sliced and highlighted like a listing. Each line starts with its offset in words.

    Examples
    --------
    >>> module = spvnb.examples()["teaching/for.frag.spv"]
    >>> print(module.word_view()[57:60])
      295  0004003d 00000007 0000001c 00000009           %28 = OpLoad %float %sum
      299  00050081 00000007 0000001d 0000001c 0000001b  %29 = OpFAdd %float %28 %27
      304  0003003e 00000009 0000001d                    OpStore %sum %29
    """
    from spvnb.api.results.word_view import WordView
    from spvnb.text.salvage import Salvage

    return WordView(Salvage.of(self._batch), raw_ids, limit)


def explain(self: OneModule, position: int | str) -> InstructionExplanation:
    """Explain one instruction, operand by operand.

    Parameters
    ----------
    position : int or str
        The instruction's position; or an id as text (`"%12"`, `"main"`) for the instruction
        that defines it; or an opcode (`"OpPhi"`) for the first instruction that has it.

    Returns
    -------
    InstructionExplanation
        A view of each operand's name, kind and words, and of what each id is. Its `operands`
        has the same as a table.

    See Also
    --------
    spvnb.explain : An opcode or an enumerant in general, apart from any module.

    Examples
    --------
    >>> module = spvnb.examples()["teaching/for.frag.spv"]
    >>> explanation = module.explain("OpLoopMerge")
    >>> explanation.text
    'OpLoopMerge %17 %18 None'
    >>> explanation.operands[["name", "kind", "text"]]
                  name         kind  text
    0      Merge Block        IdRef   %17
    1  Continue Target        IdRef   %18
    2     Loop Control  LoopControl  None
    """
    from spvnb.api.results.study_views import InstructionExplanation

    return InstructionExplanation(self._batch, find_instruction(self._batch, position))


def layout(self: OneModule) -> ModuleLayout:
    """Draw the sections that the specification divides a module into, to scale.

    For the layout of a buffer's members, see `reflect`.

    Returns
    -------
    ModuleLayout
        Its `table` has the figures, and `layout["annotations"]` lists one section.

    Examples
    --------
    >>> module = spvnb.examples()["teaching/for.frag.spv"]
    >>> print(module.layout()["annotations"])
                   OpDecorate %count Flat
                   OpDecorate %count Location 0
                   OpDecorate %result Location 0
    """
    from spvnb.api.results.study_views import ModuleLayout

    return ModuleLayout(self._batch)


def source_view(
    self: OneModule,
    function: str | int | None = None,
    *,
    color: str | None = None,
    limit: int | None = 1000,
) -> SourceView:
    """Show each line of the embedded source beside the instructions that it became.

    Parameters
    ----------
    function : int or str, optional
        The id or name of the only function to show. By default all are shown.
    color : str, optional
        A figure of `line_costs` that shades the lines, such as `"max_live"`. `"cost"` is short
        for `"weighted_operations"`.
    limit : int or None, default 1000
        The most instructions that the view shows, or None for all.

    Returns
    -------
    SourceView
        A notebook shows it, and `print` gives it as text.

    Raises
    ------
    SpirvError
        If the module does not say where its code is from. Compile it with `-g`.

    Examples
    --------
    >>> module = spvnb.examples()["teaching/for.frag.spv"]
    >>> print(module.source_view("main"))
    for.frag
    ...
       7 |     float sum = 0.0;
         :                 OpStore %sum %float_0
    ...
    """
    from spvnb.api.results.study_views import SourceView

    return SourceView(self._batch, function, limit, color)


def why_divergent(
    self: OneModule, position: int | str, *, of: Literal["value", "control"] | None = None
) -> Divergence:
    """Tell why an instruction varies between invocations, step by step back to the origin.

    Parameters
    ----------
    position : int or str
        The instruction's position; or an id as text (`"%12"`, `"main"`) for the instruction
        that defines it; or an opcode (`"OpPhi"`) for the first instruction that has it.
    of : {"value", "control"}, optional
        `"value"` asks about its result, or a branch's condition. `"control"` asks about
        reaching it. By default it is whichever varies more.

    Returns
    -------
    Divergence
        A view of the chain of causes. Its `level` says how widely invocations agree, and its
        `table` has the steps.

    Examples
    --------
    >>> module = spvnb.examples()["teaching/if.frag.spv"]
    >>> why = module.why_divergent("OpFNegate", of="control")
    >>> why.level
    'divergent'
    >>> why.table[["position", "opcode", "reason"]]
       position               opcode                                   reason
    0        42            OpFNegate  is reached only by some, after a branch
    1        32  OpBranchConditional          branches on a value that varies
    2        30    OpFOrdGreaterThan                 uses a value that varies
    3        29               OpLoad                 uses a value that varies
    4        20           OpVariable                  is an input that varies
    """
    from spvnb.api.results.divergence import Divergence

    if of not in (None, "value", "control"):
        raise SpirvError(f"of must be 'value', 'control' or None, not {of!r}")
    return Divergence(self._batch, find_instruction(self._batch, position), of)
