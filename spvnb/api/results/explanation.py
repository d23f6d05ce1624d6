"""`explain`: what a name of the grammar means."""

from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from numbers import Integral
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

# An example is a Module, whose `explain` leads here, so it is reached as a user's program does it.
import spvnb
from spvnb.grammar import Grammar, current_headers, grammar_at, terms
from spvnb.grammar.terms import Term
from spvnb.grammar.vulkan import Requirement, Way
from spvnb.support.pandas_compat import STR
from spvnb.views.core.saving import Savable

if TYPE_CHECKING:
    from spvnb.views.pages.explanation import Shown

_QUANTITIES = {"": "one", "?": "optional", "*": "any number"}
_FOLDERS_FIRST = ("teaching", "teaching-opt", "glsl", "glsl-opt")


@dataclass(frozen=True, kw_only=True)
class Example:
    """What `Explanation.example` gives: a real use of a name.

    It is the instruction at `position` in `module`, which is one of `spvnb.examples()`. `text` is
    its line of the listing.
    """

    module: "spvnb.Module"
    """The example module that has the use."""
    position: int
    """The instruction's place in that module, from 0."""
    text: str
    """Its line of the listing."""


@dataclass(frozen=True, repr=False, kw_only=True)
class Explanation(Savable):
    """What `spvnb.explain` gives: the likeliest meaning of a name. `meanings` has them all.

    Examples
    --------
    >>> derivative = spvnb.explain("OpDPdxFine")
    >>> derivative.value, derivative.version, derivative.capabilities
    (210, '1.0', ('DerivativeControl',))
    """

    name: str
    """As the grammar spells it."""
    kind: str
    """"Opcode", an enumerant's kind such as "Decoration", an extended instruction's set such as
    "GLSL.std.450", or else "OperandKind", "InstructionSet", "Extension", "VulkanFeature",
    "VulkanProperty" or "VulkanExtension"."""
    value: int | None
    """The number that stands for it in a module."""
    summary: str | None
    """What it is for, in plain words; None for the rarer names."""
    aliases: tuple[str, ...]
    """Its other names, such as one with a vendor's suffix."""
    version: str | None
    """The first version whose core has it; None if only an extension or extended set does."""
    last_version: str | None
    """The last version whose core has it; None if it was never removed."""
    capabilities: tuple[str, ...]
    """Any one of these enables it. For a capability: those that it declares implicitly."""
    extensions: tuple[str, ...]
    """The extensions that add it."""
    url: str
    """Its place in Khronos' specifications."""
    _term: Term = field(compare=False)
    _grammar: Grammar = field(compare=False)
    _others: tuple["Explanation", ...] = ()

    @property
    def meanings(self) -> tuple["Explanation", ...]:
        """One explanation for each kind that has this name, starting with this one."""
        return (replace(self, _others=()), *self._others) if self._others else (self,)

    @property
    def operands(self) -> pd.DataFrame:
        """An instruction's operands or an enumerant's parameters: `name`, `kind`, `quantity`.

        Examples
        --------
        >>> spvnb.explain("OpLoad").operands
                   name          kind  quantity
        0   Result Type  IdResultType       one
        1        Result      IdResult       one
        2       Pointer         IdRef       one
        3  MemoryAccess  MemoryAccess  optional
        """
        unnamed = {"IdResultType": "Result Type", "IdResult": "Result"}
        rows = [
            (name or unnamed.get(kind, kind), kind, _QUANTITIES[quantifier])
            for kind, quantifier, name in self._term.spec.operands
        ]
        return pd.DataFrame(rows, columns=["name", "kind", "quantity"], dtype=STR)

    @property
    def members(self) -> pd.DataFrame:
        """What a capability enables, an extension adds, or a kind or set holds: `kind`, `name`."""
        rows = [(kind, spec.name) for kind, spec in terms.members(self._grammar, self._term)]
        return pd.DataFrame(rows, columns=["kind", "name"], dtype=STR)

    @property
    def vulkan(self) -> pd.DataFrame:
        """The ways in which Vulkan enables it, or that need it, as in the table `requirements`."""
        rows = [(*requirement, *way) for requirement, way in terms.vulkan_ways(self._term)]
        return pd.DataFrame(rows, columns=[*Requirement._fields, *Way._fields], dtype=STR)

    @cached_property
    def example(self) -> Example | None:
        """A use in the smallest fitting module of `spvnb.examples()`, if any has one.

        Examples
        --------
        >>> example = spvnb.explain("OpPhi").example
        >>> example.module.name, example.text
        ('teaching/phi.frag.spv', '%20 = OpPhi %bool %13 %6 %19 %14')
        """
        is_vulkan = self.kind in terms.VULKAN_KINDS
        used = terms.members(self._grammar, self._term) if is_vulkan else [self._term]
        return next(filter(None, (_example_of(term, current_headers()) for term in used)), None)

    def __repr__(self) -> str:
        from spvnb.views.pages.explanation import explanation_text

        return "\n\n".join(explanation_text(*each._shown()) for each in self.meanings)

    def _repr_html_(self) -> str:
        from spvnb.views.pages.explanation import explanation_html

        return explanation_html([each._shown() for each in self.meanings])

    def _shown(self) -> "Shown":
        use = (self.example.module._batch, self.example.position) if self.example else None
        return self._grammar, self._term, self.operands, use


def explain(name: str | int, kind: str | None = None) -> Explanation:
    """Look up what an opcode, enumerant, extended instruction, operand kind or extension means.

    Parameters
    ----------
    name : str or int
        Such as "OpPhi", "phi", "StorageClass.Uniform", or a Vulkan feature, property or extension
        such as "shaderFloat16". Letter case does not matter, and aliases are known. A number, such
        as 245, is an opcode unless `kind` says otherwise.
    kind : str, optional
        Which meaning is wanted: "opcode", "extended instruction", a set such as "GLSL.std.450", or
        a kind of operand such as "capability", "storage class" or "built-in".

    Returns
    -------
    Explanation
        The likeliest meaning; its `meanings` has them all. End a cell with it to read it.

    Raises
    ------
    SpirvError
        If the name is unknown. The message offers near ones.

    Examples
    --------
    >>> spvnb.explain(245).name
    'OpPhi'
    >>> [meaning.kind for meaning in spvnb.explain("Uniform").meanings]
    ['StorageClass', 'Decoration']
    >>> spvnb.explain("Uniform", "storage class").value
    2
    """
    grammar = grammar_at(current_headers())
    if isinstance(name, str):
        found = terms.find_terms(grammar, name, kind)
    elif isinstance(name, Integral | int) and not isinstance(name, bool):
        found = terms.terms_numbered(grammar, int(name), kind or terms.OPCODE)
    else:
        raise TypeError(f"explain takes a name or a number, not a {type(name).__name__}")
    first, *others = (explain_term(grammar, term) for term in found)
    return replace(first, _others=tuple(others))


def explain_term(grammar: Grammar, term: Term) -> Explanation:
    kind, spec = term
    return Explanation(
        name=spec.name,
        kind=kind,
        value=spec.value if spec.value >= 0 else None,
        summary=terms.sentence(kind, spec.name),
        aliases=spec.aliases,
        version=None if terms.is_extended(grammar, term) else spec.version,
        last_version=spec.last_version,
        capabilities=spec.capabilities,
        extensions=terms.extensions_of(grammar, term),
        url=terms.url_of(grammar, term),
        _term=term,
        _grammar=grammar,
    )


@cache
def _examples(headers: str | None) -> "spvnb.Corpus":
    """`headers` is in force, and keeps apart the examples decoded by different grammars."""
    return spvnb.examples()


def _example_of(term: Term, headers: str | None) -> Example | None:
    from spvnb.ir.occurrences import rows_using
    from spvnb.views.graphs.code import plain_lines

    corpus, uses = _examples(headers), []
    for batch in corpus._batches:
        rows = rows_using(batch, term)
        modules, firsts = np.unique(batch.modules_at(rows), return_index=True)
        for module, position in zip(modules, batch.positions_at(rows[firsts]), strict=True):
            name = batch.names[module]
            rank = [*_FOLDERS_FIRST, folder := name.partition("/")[0]].index(folder)
            uses.append((rank, int(batch.sizes[module]), name, int(position)))
    if not uses:
        return None
    *_, name, position = min(uses)
    found = corpus[name]
    return Example(module=found, position=position, text=plain_lines(found._batch, [position])[0])
