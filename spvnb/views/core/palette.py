"""Every colour, once, for CSS, SVG and matplotlib alike.

`THEME` colours have a light and a dark value and are the CSS variables `--sv-NAME`. `SERIES`,
`RAMP` and `class_colour` are for marks (bars, cells, swatches) and serve on either background.
"""

from typing import NamedTuple


class Shades(NamedTuple):
    light: str
    dark: str


THEME = {
    "text": Shades("#1f2733", "#e3e7ed"),
    "muted": Shades("#626d7d", "#98a2b1"),
    "line": Shades("#dce1e8", "#353b45"),
    "paper": Shades("#ffffff", "#16181d"),
    "panel": Shades("#f4f6f9", "#21252c"),
    "accent": Shades("#2668b5", "#7ab3f2"),
    "good": Shades("#16795d", "#5cc9a5"),
    "warn": Shades("#9c6200", "#e6b455"),
    "bad": Shades("#bf4030", "#f28f80"),
    "violet": Shades("#7a4bb8", "#bfa1f0"),
    "teal": Shades("#0e7588", "#62c6d8"),
    "mark": Shades("#fff1bf", "#4a3f17"),
}

# The theme colour of each class of token in code. In HTML the CSS class is `sv-NAME`.
TOKENS = {
    "opcode": "accent",
    "id": "text",
    "result": "violet",
    "type": "teal",
    "number": "bad",
    "string": "good",
    "enumerant": "warn",
    "comment": "muted",
}

# The theme colour of each severity of lint, and of the mark on a finding's cause.
FINDINGS = {"error": "bad", "warning": "warn", "note": "accent", "cause": "violet"}

# Okabe and Ito's hues, which stay apart in the common kinds of colour blindness, softened.
BLUE, ORANGE, GREEN, PINK = "#3479c0", "#e8a033", "#1f9e7f", "#cc79a7"
SKY, VERMILION, INDIGO, OLIVE = "#74bde8", "#d55e35", "#6b56a8", "#b5b849"
GREY = "#a5adb9"
SERIES = (BLUE, ORANGE, GREEN, PINK, SKY, VERMILION, INDIGO, OLIVE)

# For the groups of a plot. Each has a lightness of its own, so they also stay apart in grey.
GROUPS = (BLUE, ORANGE, "#0b5345", "#d078a8", "#9bd0f2", "#a83c14", "#33206e", "#e9e27c")

# By level of uniformity. They differ in lightness as well as hue, so that they stay apart in the
# common kinds of colour blindness.
LEVEL_COLOURS = {
    "constant": GREY,
    "uniform": BLUE,
    "workgroup": "#7fd48a",
    "subgroup": "#a8447c",
    "quad": "#e3c022",
    "divergent": VERMILION,
}

# From little to much, falling steadily in lightness.
RAMP = ("#f1f6fb", "#c6def1", "#8abde2", "#4f93cd", "#2866ab", "#173c73")

# By the grammar's instruction class. Relatives share a hue; classes not named here are GREY.
CLASS_COLOURS = {
    "Memory": BLUE,
    "Arithmetic": ORANGE,
    "Bit": "#f2cd7c",
    "Relational_and_Logical": "#a9742b",
    "Conversion": OLIVE,
    "Composite": GREEN,
    "Control-Flow": VERMILION,
    "Function": "#efa488",
    "Type-Declaration": INDIGO,
    "Constant-Creation": "#ab9bdb",
    "Annotation": SKY,
    "Debug": "#6f7b8c",
    "Mode-Setting": "#2b5673",
    "Extension": "#86d0b8",
    "Image": PINK,
    "Derivative": "#ebb9d4",
    **dict.fromkeys(("Atomic", "Barrier", "Group", "Non-Uniform"), "#963a62"),
}

SANS = "system-ui,'Segoe UI','Liberation Sans',sans-serif"
MONO = "ui-monospace,Menlo,'DejaVu Sans Mono',Consolas,monospace"


def class_colour(instruction_class: str) -> str:
    """The fixed colour of a class of instructions, such as "Memory"."""
    return CLASS_COLOURS.get(instruction_class, GREY)


def mix(start: str, end: str, amount: float) -> str:
    """The "#rrggbb" colour that lies `amount` (0 to 1) of the way from `start` to `end`."""
    channels = zip(bytes.fromhex(start[1:]), bytes.fromhex(end[1:]), strict=True)
    return "#" + bytes(round(a + (b - a) * amount) for a, b in channels).hex()


def css_variables() -> str:
    """Declarations of the theme's variables, which follow the element's `color-scheme`."""
    return "".join(
        f"--sv-{name}:light-dark({light},{dark});" for name, (light, dark) in THEME.items()
    )
