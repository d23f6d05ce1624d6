"""Addresses in Khronos' specifications. Where an anchor is not certain, a link names the page."""

import re

_SPECS = "https://registry.khronos.org/SPIR-V/specs/unified1/"
_REGISTRY = "https://github.khronos.org/SPIRV-Registry/"
CORE = f"{_SPECS}SPIRV.html"
LOGICAL_LAYOUT = f"{CORE}#LogicalLayout"

# Any other kind's anchor is its words joined by underscores, such as Storage_Class.
_KIND_ANCHORS = {
    "BuiltIn": "BuiltIn",
    "MemoryAccess": "Memory_Operands",
    "MemorySemantics": "Memory_Semantics_-id-",
    "Scope": "Scope_-id-",
}
_SET_PAGES = {
    "GLSL.std.450": f"{_SPECS}GLSL.std.450.html",
    "OpenCL.std": f"{_SPECS}OpenCL.ExtendedInstructionSet.100.html",
    "OpenCL.DebugInfo.100": f"{_SPECS}OpenCL.DebugInfo.100.html",
    "DebugInfo": f"{_SPECS}DebugInfo.html",
}
_VENDOR_FOLDERS = {"AMDX": "AMD", "NVX": "NV"}


def words_of(name: str) -> list[str]:
    """ "FPRoundingMode" is FP, Rounding and Mode."""
    return re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z0-9]+", name)


def opcode_url(name: str) -> str:
    return f"{CORE}#{name}"


def kind_url(kind: str) -> str:
    """The table of a kind of operand. Its rows have no anchors of their own."""
    return f"{CORE}#{_KIND_ANCHORS.get(kind) or '_'.join(words_of(kind))}"


def extension_url(extension: str) -> str:
    vendor = extension.removeprefix("SPV_").partition("_")[0]
    return f"{_REGISTRY}extensions/{_VENDOR_FOLDERS.get(vendor, vendor)}/{extension}.html"


def set_url(name: str) -> str:
    """The page of an extended instruction set."""
    if name.startswith("SPV_"):
        return extension_url(name)
    folder = "nonsemantic" if name.startswith("NonSemantic.") else "extended"
    return _SET_PAGES.get(name, f"{_REGISTRY}{folder}/{name.rstrip('.')}.html")
