"""Write spvnb's grammar table from SPIRV-Headers, or with --check fail if it would change."""

import argparse
import json
import sys
from pathlib import Path

from spvnb.grammar import TABLE_PATH
from spvnb.grammar.khronos import condense
from spvnb.support.files import write_atomically


def layout(value):
    """JSON with one instruction, enumerant or generator to a line, so that diffs can be read."""
    if isinstance(value, dict):
        members = (f"{json.dumps(key)}:{layout(inner)}" for key, inner in value.items())
        return "{" + ",\n".join(members) + "}"
    if isinstance(value, list) and value and isinstance(value[0], list):
        return "[\n" + ",\n".join(json.dumps(row, separators=(",", ":")) for row in value) + "]"
    return json.dumps(value)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prefix", type=Path, help="a conda environment that has spirv-headers")
    parser.add_argument("--check", action="store_true")
    arguments = parser.parse_args()
    (package,) = arguments.prefix.glob("conda-meta/spirv-headers-*.json")
    release = json.loads(package.read_bytes())["version"]
    text = layout({"spirv-headers": release} | condense(arguments.prefix)) + "\n"
    if not arguments.check:
        write_atomically(TABLE_PATH, text)
    elif TABLE_PATH.read_text(encoding="utf-8") != text:
        sys.exit(f"{TABLE_PATH.name} is not what spirv-headers {release} gives: regenerate it")


if __name__ == "__main__":
    main()
