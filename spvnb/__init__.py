"""Study SPIR-V from Jupyter.

    corpus = spvnb.load("shaders/")
    corpus.stats.opcodes(by="generator")
    corpus["blur.frag.spv"].cfg()

The names in `__all__`, and what they return, are the public interface. Subpackages are internal.
"""

import lazy_loader

# The first import of a subpackage binds its name here. These two would then hide the functions of
# the same names, so they are imported now, which costs nothing, and unbound.
from spvnb import compare, diff

del compare, diff

__version__ = "0.1.0"

# The names of __init__.pyi are imported on first use, so `spvnb --help` does not wait for pandas.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
