"""Check an installed spvnb as a user meets it: away from the checkout, and with no Graphviz."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import spvnb


def main():
    assert not Path(spvnb.__file__).is_relative_to(Path(__file__).resolve().parents[1] / "spvnb")
    programs = Path(sys.executable).parent
    os.environ["PATH"] = str(programs)
    corpus = spvnb.examples()
    assert len(corpus) >= 120
    module = corpus["glsl/pbr.frag.spv"]
    for view in (corpus, module, module.disassemble(), module.reflect(), spvnb.explain("OpPhi")):
        assert 'class="spvnb"' in view._repr_html_()
    assert "<svg" in module.cfg()._repr_html_()
    with tempfile.TemporaryDirectory() as folder:
        module.save(Path(folder, "pbr.spv"))
        subprocess.run(
            [programs / "spvnb", "report", ".", "-o", "out.html"], cwd=folder, check=True
        )
        assert "pbr.spv" in Path(folder, "out.html").read_text(encoding="utf-8")
    print(f"installed spvnb {spvnb.__version__} works")


if __name__ == "__main__":
    main()
