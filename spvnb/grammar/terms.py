"""Everything in the grammar that has a name, found by that name however it is written.

Letter case, spaces, underscores and the prefixes `Op` and `gl_` make no difference.
"""

import difflib
import re
import tomllib
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from spvnb.grammar import Grammar, Spec, links, vulkan
from spvnb.support.errors import NotFoundError

OPCODE, OPERAND_KIND, EXTENSION, SET = "Opcode", "OperandKind", "Extension", "InstructionSet"
VULKAN_KINDS = {
    "VulkanFeature": "feature",
    "VulkanProperty": "property",
    "VulkanExtension": "extension",
}
"""Each with its field in a `vulkan.Way`."""
_REQUIREMENT_KINDS = {"Capability": vulkan.CAPABILITY, EXTENSION: vulkan.EXTENSION}
_ANY_SET = "extendedinstruction"
_LIKELIEST = [OPCODE, "StorageClass", "BuiltIn", "ExecutionModel", "Decoration", "Capability"]
_LIKELIEST += ["ExecutionMode", "GLSL.std.450", "OpenCL.std", "NonSemantic.Shader.DebugInfo.100"]


class Term(NamedTuple):
    kind: str
    """One of the constants above, an enumerant's kind, or an extended instruction's set."""
    spec: Spec


def sentence(kind: str, name: str) -> str | None:
    """Our own plain words on a term, if there are any."""
    if kind in VULKAN_KINDS:
        enabled = {
            each.name for each, _ in vulkan.ways_through(name) if each.kind == vulkan.CAPABILITY
        }
        said = sentence("Capability", min(enabled)) if len(enabled) == 1 else None
        return said and f"A way to enable the capability `{min(enabled)}`. {said}"
    return _sentences().get("Debug" if "DebugInfo" in kind else kind, {}).get(name)


def find_terms(grammar: Grammar, name: str, kind: str | None = None) -> list[Term]:
    """Every meaning of a name, the likeliest first. "BuiltIn.Position" names its own kind."""
    index = _index(grammar)
    prefix, _, bare = name.strip().rpartition(" " if " " in name.strip() else ".")
    if kind is None and _key(name) not in index and _kinds_named(grammar, prefix):
        name, kind = bare, prefix
    if kind is not None:
        kinds = _known_kinds(grammar, kind)
        narrowed = {key: [t for t in terms if t.kind in kinds] for key, terms in index.items()}
        if not narrowed.get(_key(name)) and _key(name) in index:
            others = ", ".join(dict.fromkeys(term.kind for term in index[_key(name)]))
            raise NotFoundError(f"{name!r} is not of the kind {kind!r}, but of {others}")
        index = {key: terms for key, terms in narrowed.items() if terms}
    if _key(name) not in index:
        hint = _suggestion(_key(name), {key: terms[0].spec.name for key, terms in index.items()})
        raise NotFoundError(f"nothing in the grammar is named {name!r}{hint}")
    return sorted(index[_key(name)], key=lambda t: (t.kind in VULKAN_KINDS, t.spec.name != name))


def terms_numbered(grammar: Grammar, value: int, kind: str) -> list[Term]:
    kinds = _known_kinds(grammar, kind)
    found = [t for t in all_terms(grammar) if t.kind in kinds and t.spec.value == value >= 0]
    if not found:
        raise NotFoundError(f"no {kind} has the number {value}")
    return found


@cache
def all_terms(grammar: Grammar) -> list[Term]:
    terms = [Term(OPCODE, spec) for spec in grammar.core.by_value.values()]
    # One entry stands for the later versions of a set, and repeats the entry of version 100.
    names = {each.name for each in grammar.sets}
    sets = [each for each in grammar.sets if f"{each.name}100" not in names]
    kinds = [kind for kind in grammar.kinds.values() if "." not in kind.name]
    for owner, vocabularies in ((SET, sets), (OPERAND_KIND, kinds)):
        for each in (each for each in vocabularies if each.by_value):
            terms += [Term(each.name, spec) for spec in each.by_value.values()]
            terms.append(Term(owner, Spec(-1, each.name, (), version=None)))
    ways = vulkan.registry().ways
    extensions = {extension for term in terms for extension in term.spec.extensions}
    named = {EXTENSION: extensions | {name for kind, name in ways if kind == vulkan.EXTENSION}}
    for kind, field in VULKAN_KINDS.items():
        named[kind] = {getattr(way, field) for each in ways.values() for way in each} - {None}
    for kind, names in named.items():
        terms += [Term(kind, Spec(-1, name, (), version=None)) for name in sorted(names)]
    ranks = {kind: rank - len(_LIKELIEST) for rank, kind in enumerate(_LIKELIEST)}
    return sorted(terms, key=lambda term: (ranks.get(term.kind, 0), term.kind, term.spec.value))


def members(grammar: Grammar, term: Term) -> list[Term]:
    """What a kind or set holds, an extension adds, or a capability or part of Vulkan enables."""
    name, terms = term.spec.name, all_terms(grammar)
    if term.kind in VULKAN_KINDS:
        enabled = {requirement for requirement, _ in vulkan.ways_through(name)}
        return [each for each in terms if requirement_of(each) in enabled]
    if term.kind == "Capability":
        names = {name, *term.spec.aliases}
        return [t for t in terms if t.kind != term.kind and names & set(t.spec.capabilities)]
    if term.kind == EXTENSION:
        return [each for each in terms if name in extensions_of(grammar, each)]
    return [each for each in terms if each.kind == name and term.kind in (SET, OPERAND_KIND)]


def requirement_of(term: Term) -> vulkan.Requirement | None:
    """What a module asks of a device by declaring this capability or extension."""
    kind = _REQUIREMENT_KINDS.get(term.kind)
    return vulkan.Requirement(kind, term.spec.name) if kind else None


def vulkan_ways(term: Term) -> list[tuple[vulkan.Requirement, vulkan.Way]]:
    """How Vulkan enables a capability or extension, or the ways that need this part of Vulkan."""
    if requirement := requirement_of(term):
        return [(requirement, way) for way in vulkan.ways_to_meet(requirement)]
    return vulkan.ways_through(term.spec.name) if term.kind in VULKAN_KINDS else []


def extensions_of(grammar: Grammar, term: Term) -> tuple[str, ...]:
    """Where the grammar names none for something outside the core, those of its capabilities."""
    if term.spec.extensions or term.spec.version is not None:
        return term.spec.extensions
    known = grammar.kinds["Capability"].by_name
    needed = [known[name] for name in term.spec.capabilities if name in known]
    return tuple(dict.fromkeys(name for spec in needed for name in spec.extensions))


def is_extended(grammar: Grammar, term: Term) -> bool:
    return any(term.kind == each.name for each in grammar.sets)


def url_of(grammar: Grammar, term: Term) -> str:
    """Where it is defined: the core specification only lists what an extension brings."""
    kind, spec = term
    if kind in VULKAN_KINDS:
        return links.vulkan_url([*vulkan.structs_with(spec.name), spec.name][0])
    if kind == EXTENSION:
        return links.extension_url(spec.name)
    if kind == OPERAND_KIND:
        return links.kind_url(spec.name)
    if kind == SET:
        return links.set_url(spec.name)
    if is_extended(grammar, term):
        return links.set_url(kind, spec.name)
    extensions = [name for name in extensions_of(grammar, term) if name not in links.UNPUBLISHED]
    if spec.version is None and extensions:
        return links.extension_url(min(extensions, key=_vendor_rank))
    return links.opcode_url(spec.name) if kind == OPCODE else links.kind_url(kind)


def _vendor_rank(extension: str) -> tuple[bool, bool]:
    return not extension.startswith("SPV_KHR_"), not extension.startswith("SPV_EXT_")


def _key(name: str) -> str:
    return re.sub(r"[\s_-]", "", name.strip().lower().removeprefix("gl_")).rstrip(".")


def _keys(term: Term) -> Iterator[str]:
    for name in (term.spec.name, *term.spec.aliases):
        yield _key(name)
        if term.kind == OPCODE:
            yield _key(name.removeprefix("Op"))


@cache
def _index(grammar: Grammar) -> dict[str, list[Term]]:
    index = defaultdict(list)
    for term in all_terms(grammar):
        for key in dict.fromkeys(_keys(term)):
            index[key].append(term)
    return dict(index)


def _kinds_named(grammar: Grammar, name: str) -> set[str]:
    if _key(name) == _ANY_SET:
        return {each.name for each in grammar.sets}
    key = _key(OPCODE if _key(name) in ("op", "instruction") else name)
    return {kind for kind in {term.kind for term in all_terms(grammar)} if _key(kind) == key}


def _known_kinds(grammar: Grammar, name: str) -> set[str]:
    if kinds := _kinds_named(grammar, name):
        return kinds
    known = {_key(term.kind): term.kind for term in all_terms(grammar)}
    raise NotFoundError(f"there is no kind {name!r}{_suggestion(_key(name), known)}")


def _suggestion(key: str, names: dict[str, str]) -> str:
    close = difflib.get_close_matches(key[:100], names, n=4, cutoff=0.75)
    if not close and len(key) > 2:
        close = sorted((other for other in names if key in other), key=len)
    found = list(dict.fromkeys(repr(names[other]) for other in close))[:3]
    return f"; did you mean {' or '.join(found)}?" if found else ""


@cache
def _sentences() -> dict[str, dict[str, str]]:
    return tomllib.loads(Path(__file__).with_name("sentences.toml").read_text(encoding="utf-8"))
