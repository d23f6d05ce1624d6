"""List the links into the SPIR-V specification that lead to no anchor in a copy of it.

    python scripts/check_anchors.py SPIRV.html

Run it after renewing the grammar, since a new kind of operand may have an irregular anchor.
"""

import argparse
import re
import sys
from pathlib import Path

from spvnb.grammar import grammar_at, links, terms


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("specification", type=Path, help="the unified specification, as HTML")
    text = parser.parse_args().specification.read_text(encoding="utf-8")
    anchors = {f"{links.CORE}#{name}" for name in re.findall(r'id="([^"]+)"', text)}
    grammar = grammar_at(None)
    urls = {links.LOGICAL_LAYOUT, *(terms.url_of(grammar, t) for t in terms.all_terms(grammar))}
    wanted = {url for url in urls if url.startswith(f"{links.CORE}#")}
    dead = sorted(wanted - anchors)
    print(*dead, f"{len(dead)} of {len(wanted)} anchors are missing", sep="\n")
    sys.exit(bool(dead))


if __name__ == "__main__":
    main()
