"""Study SPIR-V from Jupyter.

`load` opens many modules as a `Corpus`, `read` opens one `Module`, and `scan` opens a corpus that
need not fit in memory. `assemble` and `compile` make a module from text, and `examples` gives some
to try. `diff` and `compare` tell what changed, and `explain` what a name of SPIR-V means.

The names in `__all__`, and what they return, are the public interface. Subpackages are internal.

Examples
--------
>>> corpus = spvnb.examples()  # or spvnb.load("shaders/")
>>> corpus.stats.opcodes(debug=False).opcode.head(3).tolist()
['OpLoad', 'OpDecorate', 'OpConstant']
>>> corpus["teaching/for.frag.spv"].cfg()
<Graph 'main': 6 nodes, 8 edges>
"""

import lazy_loader

# The first import of a subpackage binds its name here. These two would then hide the functions of
# the same names, so they are imported now, which costs nothing, and unbound.
from spvnb import compare, diff

del compare, diff

__version__ = "0.1.0"

# The names of __init__.pyi are imported on first use, so `spvnb --help` does not wait for pandas.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
