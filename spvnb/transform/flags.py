"""What a remap can be asked to do. Light to import."""

from enum import IntFlag


class Remap(IntFlag):
    """The passes of `module.remap` and `corpus.remap`, with the values of `spirv-remap`.

    Combine them with `|`.

    - `STRIP` removes debug information, and `STRIP_HLSL` what only HLSL's reflection needs.
    - `MAP_TYPES`, `MAP_NAMES` and `MAP_FUNCS`, together `MAP_ALL`, renumber ids so that like
      modules compress well together.
    - `DCE_FUNCS`, `DCE_VARS` and `DCE_TYPES`, together `DCE_ALL`, remove what nothing uses.
    - `OPT_LOADSTORE`, which is `OPT_ALL`, and `OPT_FWD_LS` remove needless loads and stores.
    - `DO_EVERYTHING` is all but `OPT_FWD_LS` and `STRIP_HLSL`, and `ALL_BUT_STRIP` is that without
      `STRIP`.

    Examples
    --------
    >>> module = spvnb.examples()["glsl/pbr.frag.spv"]
    >>> smaller = module.remap(spvnb.Remap.STRIP | spvnb.Remap.DCE_ALL)
    >>> len(module.to_bytes()), len(smaller.to_bytes())
    (9688, 8124)
    """

    NONE = 0
    STRIP = 1
    """Remove names, source, lines and other debug information."""
    MAP_TYPES = 2
    """Number types, constants and global variables by what they are."""
    MAP_NAMES = 4
    """Number by its name whatever has one, unless one of the other two MAP flags numbers it."""
    MAP_FUNCS = 8
    """Number functions, and all that is in them, by what they are."""
    DCE_FUNCS = 16
    """Remove functions that nothing reaches."""
    DCE_VARS = 32
    """Remove variables that nothing uses."""
    DCE_TYPES = 64
    """Remove types and constants that nothing uses."""
    OPT_LOADSTORE = 128
    """Replace a function's variable that is stored once by the stored value."""
    OPT_FWD_LS = 256
    """Let repeated loads of an unchanged location reuse the first value."""
    STRIP_HLSL = 512
    """Remove HLSL's semantics, user types and counter buffer links, with their extensions."""

    MAP_ALL = MAP_TYPES | MAP_NAMES | MAP_FUNCS
    DCE_ALL = DCE_FUNCS | DCE_VARS | DCE_TYPES
    OPT_ALL = OPT_LOADSTORE
    ALL_BUT_STRIP = MAP_ALL | DCE_ALL | OPT_ALL
    DO_EVERYTHING = STRIP | ALL_BUT_STRIP
