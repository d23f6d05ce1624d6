"""Vulkan's shader stages, under the names of SPIR-V's execution models."""

VERTEX = ("Vertex", "TessellationControl", "TessellationEvaluation", "Geometry")
MESH = ("TaskEXT", "TaskNV", "MeshEXT", "MeshNV")
GRAPHICS = (*VERTEX, *MESH, "Fragment")
RAY_TRACING = tuple(
    f"{name}KHR"
    for name in ("RayGeneration", "Intersection", "AnyHit", "ClosestHit", "Miss", "Callable")
)
SHARES_ITS_BIT = {"TaskEXT": "TaskNV", "MeshEXT": "MeshNV"}
_ORDER = {stage: rank for rank, stage in enumerate((*GRAPHICS, *RAY_TRACING))}
_IN_ORDER_OF_BITS = (
    *(*VERTEX, "Fragment", "GLCompute", "TaskEXT", "MeshEXT", "RayGenerationKHR", "AnyHitKHR"),
    *("ClosestHitKHR", "MissKHR", "IntersectionKHR", "CallableKHR"),
)
_BY_BIT = {1 << place: stage for place, stage in enumerate(_IN_ORDER_OF_BITS)}


def running_order(stage: str) -> int:
    return _ORDER.get(stage, len(_ORDER))


def stage_of_bit(bit: int) -> str:
    """The stage of a `VkShaderStageFlagBits`; its number in hex if it is not known."""
    return _BY_BIT.get(bit) or hex(bit)
