"""The small modules in tests/inputs, each of which some analysis once got wrong."""

from pathlib import Path

import spvnb

FOLDER = Path(__file__).parents[1] / "inputs"


def awkward(name, *replacements):
    """The module in `name`.spvasm, after each (old, new) replacement in its text."""
    text = "\n".join(
        " ".join(line.split()) for line in (FOLDER / f"{name}.spvasm").read_text().splitlines()
    )
    for old, new in replacements:
        assert old in text, old
        text = text.replace(old, new.replace(" | ", "\n"))
    return spvnb.assemble(text)


def all_awkward():
    return spvnb.load(sorted(FOLDER.glob("*.spvasm")))
