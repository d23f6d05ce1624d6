"""The target environments of the Khronos tools, and the SPIR-V version that each stands for."""

from spvnb.grammar.vulkan import NEWEST_SPIRV_MINOR
from spvnb.support.errors import SpirvError, did_you_mean

_MINOR_VERSIONS = {
    **{f"spv1.{minor}": minor for minor in range(7)},
    **{f"vulkan{version}": minor for version, minor in NEWEST_SPIRV_MINOR.items()},
    "vulkan1.1spv1.4": 4,
    **{
        f"opencl{version}{profile}": 2 if version == "2.2" else 0
        for version in ("1.2", "2.0", "2.1", "2.2")
        for profile in ("", "embedded")
    },
    **{f"opengl4.{minor}": 0 for minor in (0, 1, 2, 3, 5)},
}


def version_word(target_env: str) -> int:
    """The header's version word for an environment such as "vulkan1.2"."""
    if target_env not in _MINOR_VERSIONS:
        hint = did_you_mean(str(target_env), _MINOR_VERSIONS)
        hint = hint or f"; choose from {', '.join(_MINOR_VERSIONS)}"
        raise SpirvError(f"there is no target environment {target_env!r}{hint}")
    return 1 << 16 | _MINOR_VERSIONS[target_env] << 8
