"""What every compiler is asked for, and what it answers."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from spvnb.grammar.vulkan import NEWEST_SPIRV_MINOR
from spvnb.support.errors import SpirvError, did_you_mean

# A stage's file suffix, and its other names: SPIR-V's, glslc's and Direct3D's.
_STAGES = {
    "vert": "vertex vs",
    "tesc": "tessellationcontrol tesscontrol hull hs",
    "tese": "tessellationevaluation tesseval domain ds",
    "geom": "geometry gs",
    "frag": "fragment pixel ps",
    "comp": "compute glcompute cs",
    "task": "taskext amplification",
    "mesh": "meshext",
    "rgen": "raygeneration raygenerationkhr raygen",
    "rint": "intersection intersectionkhr",
    "rahit": "anyhit anyhitkhr",
    "rchit": "closesthit closesthitkhr",
    "rmiss": "miss misskhr",
    "rcall": "callable callablekhr",
}
_SUFFIXES = {name: suffix for suffix, names in _STAGES.items() for name in (suffix, *names.split())}
STAGE_SUFFIXES = list(_STAGES)
_NEED_SPIRV_1_4 = STAGE_SUFFIXES[STAGE_SUFFIXES.index("task") :]
# A target's client, and its version of SPIR-V.
TARGETS = {
    **{f"vulkan{v}": (f"vulkan{v}", f"1.{minor}") for v, minor in NEWEST_SPIRV_MINOR.items()},
    "vulkan1.1spv1.4": ("vulkan1.1", "1.4"),
    "opengl4.5": ("opengl", "1.0"),
    "spv1.0": ("vulkan1.0", "1.0"),
    **{f"spv1.{minor}": ("vulkan1.1", f"1.{minor}") for minor in (1, 2, 3, 4)},
    "spv1.5": ("vulkan1.2", "1.5"),
    "spv1.6": ("vulkan1.3", "1.6"),
}
OUTPUT = "compiled.spv"


@dataclass(frozen=True)
class Job:
    name: str
    source: bytes
    stage: str
    """A file suffix such as "frag". It is empty where Slang's attributes are to give the stages."""
    language: str
    include_folders: Sequence[Path]
    entry_point: str
    target_env: str | None
    defines: Mapping[str, object]
    optimize: bool | str
    debug: bool | str
    flags: Sequence[str]

    @property
    def file(self) -> str:
        """The plain name that the source has in the compiler's scratch folder."""
        file, suffix = self.name.rpartition("/")[2], self.stage or self.language
        is_plain = re.fullmatch(rf"\w[\w.-]{{0,99}}\.({suffix}|{self.language})", file, re.ASCII)
        return file if is_plain else f"shader.{suffix}"

    def target(self, default: str = "vulkan1.0") -> tuple[str, str]:
        """The client, such as "vulkan1.1", and the version of SPIR-V."""
        default = "vulkan1.2" if self.stage in _NEED_SPIRV_1_4 else default
        return TARGETS[self.target_env or default]

    def macros(self) -> dict[str, str | None]:
        return {
            name: None if value is None else str(int(value) if isinstance(value, bool) else value)
            for name, value in self.defines.items()
        }

    def preprocessor_arguments(self) -> list[str]:
        """Every compiler spells these alike."""
        macros = self.macros().items()
        defines = [f"-D{name}" if value is None else f"-D{name}={value}" for name, value in macros]
        return defines + [f"-I{folder}" for folder in self.include_folders]

    def message(self, text: str, file: str | None, line: int = 0, column: int = 0) -> SpirvError:
        """A compiler's message, under the shader's own name. A place of 0 is not known."""
        source = self.name if not file or file == self.file else file
        return SpirvError(text, source=source, line=line or None, column=column or None)

    def no_entry_point(self) -> str:
        return f"no function is named {self.entry_point!r}, the entry point"


@dataclass
class Outcome:
    """One run of a compiler, which failed if it has `errors` or no `binary`."""

    compiler: str
    """Its name, for a person."""
    binary: bytes
    status: int
    output: str
    errors: list[SpirvError] = field(default_factory=list)
    warnings: list[SpirvError] = field(default_factory=list)
    sources: dict[str, bytes] = field(default_factory=dict)
    """Texts by their paths, where the compiler recorded their lines but cannot embed them."""


class UnsupportedError(SpirvError):
    """This compiler cannot do what was asked, though another may."""


class CompileError(SpirvError):
    """The compiler's first complaint. `problems` has them all, and `str()` lists them."""

    problems: Sequence[SpirvError] = ()
    compiler = ""

    def __str__(self) -> str:
        return "\n".join(map(str, self.problems)) or super().__str__()


def stage_key(stage: str) -> str:
    """The same for all names of one stage: its suffix, if it has one."""
    key = re.sub(r"_\d_\d$|[\s_.-]", "", stage.lower())
    return _SUFFIXES.get(key, key)


def stage_suffix(stage: str) -> str:
    """Such as "frag", for "frag", "Fragment", "pixel" or "ps_5_0"."""
    if (key := stage_key(stage)) not in _STAGES:
        hint = did_you_mean(key, _SUFFIXES) or f"; choose from {', '.join(_STAGES)}"
        raise SpirvError(f"there is no stage {stage!r}{hint}")
    return key
