"""Addresses in Khronos' specifications. Where an anchor is not certain, a link names the page."""

import re

_SPECS = "https://registry.khronos.org/SPIR-V/specs/unified1/"
_REGISTRY = "https://github.khronos.org/SPIRV-Registry/"
CORE = f"{_SPECS}SPIRV.html"
LOGICAL_LAYOUT = f"{CORE}#LogicalLayout"

# Any other kind's anchor is its words joined by underscores, such as Storage_Class.
# scripts/check_anchors.py holds them against a copy of the specification.
_KIND_ANCHORS = {
    "BuiltIn": "BuiltIn",
    "ComponentType": "Cooperative_Vector_Matrix_Component_Type",
    "CooperativeMatrixReduce": "Cooperative_Matrix_Reduce_Mode",
    "MemoryAccess": "Memory_Operands",
    "MemorySemantics": "Memory_Semantics_-id-",
    "NamedMaximumNumberOfRegisters": "Named_Maximum_Number_of_Registers",
    "OverflowModes": "Overflow_Mode",
    "QuantizationModes": "Quantization_Mode",
    "RayQueryCandidateIntersectionType": "Ray_Query_Candidate_Type",
    "RayQueryCommittedIntersectionType": "Ray_Query_Committed_Type",
    "Scope": "Scope_-id-",
}
_UNLISTED = re.compile("Op(Alias|Asm|(Constant)?FunctionPointer|ImageSparseSampleProj)")
"""Opcodes of the grammar that have no entry in the specification."""
_SHADER_DEBUG = "NonSemantic.Shader.DebugInfo.100"
_SET_PAGES = {
    "GLSL.std.450": f"{_SPECS}GLSL.std.450.html",
    "OpenCL.std": f"{_SPECS}OpenCL.ExtendedInstructionSet.100.html",
    "OpenCL.DebugInfo.100": f"{_SPECS}OpenCL.DebugInfo.100.html",
    "DebugInfo": f"{_SPECS}DebugInfo.html",
    _SHADER_DEBUG: f"{_REGISTRY}nonsemantic/NonSemantic.Shader.DebugInfo.html",
    "NonSemantic.VkspReflection.": _REGISTRY,
    "Arm.MotionEngine.100": _REGISTRY,
}
_VENDOR_FOLDERS = {"AMDX": "AMD", "NVX": "NV"}
UNPUBLISHED = {
    f"SPV_INTEL_{name}"
    for name in "bindless_images debug_module float_controls2 function_pointers function_variants "
    "inline_assembly memory_access_aliasing optnone vector_compute".split()
}
"""Extensions that the grammar names, but that have no page in Khronos' registry."""


def words_of(name: str) -> list[str]:
    """Such as FP, Rounding and Mode, for "FPRoundingMode"."""
    return re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z0-9]+", name)


def opcode_url(name: str) -> str:
    return CORE if _UNLISTED.match(name) else f"{CORE}#{name}"


def kind_url(kind: str) -> str:
    """The table of a kind of operand. Its rows have no anchors of their own."""
    return f"{CORE}#{_KIND_ANCHORS.get(kind) or '_'.join(words_of(kind))}"


def extension_url(extension: str) -> str:
    if extension in UNPUBLISHED:
        return _REGISTRY
    vendor = extension.removeprefix("SPV_").partition("_")[0]
    return f"{_REGISTRY}extensions/{_VENDOR_FOLDERS.get(vendor, vendor)}/{extension}.html"


def vulkan_url(name: str) -> str:
    """The reference page of a Vulkan struct or extension."""
    return f"https://registry.khronos.org/vulkan/specs/latest/man/html/{name}.html"


def set_url(name: str, instruction: str = "") -> str:
    """The page of an extended instruction set, at the instruction if it has an anchor."""
    if instruction and name == _SHADER_DEBUG:
        return f"{_SET_PAGES[name]}#{instruction}"
    if name.startswith("SPV_"):
        return extension_url(name)
    folder = "nonsemantic" if name.startswith("NonSemantic.") else "extended"
    return _SET_PAGES.get(name, f"{_REGISTRY}{folder}/{name.rstrip('.')}.html")
