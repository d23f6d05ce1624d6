"""Study SPIR-V from Jupyter.

    corpus = spvnb.load("shaders/")
    corpus.stats.opcodes(by="generator")
    corpus["blur.frag.spv"].cfg()

The names in `__all__`, and what they return, are the public interface. Subpackages are internal.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from spvnb.api.assembling import assemble
    from spvnb.api.compare import compare
    from spvnb.api.compiling import compile
    from spvnb.api.corpus import Corpus, concat
    from spvnb.api.diff import diff
    from spvnb.api.explaining import explain
    from spvnb.api.graph import Graph
    from spvnb.api.module import Module
    from spvnb.api.opening import examples, load, read
    from spvnb.api.pipeline import pipeline
    from spvnb.api.scan import scan
    from spvnb.errors import SpirvError, SpirvWarning
    from spvnb.flow.descriptors import InstructionDescriptor
    from spvnb.grammar import use_headers
    from spvnb.magics import load_ipython_extension
    from spvnb.stats.information import entropy, huffman
    from spvnb.transform.flags import Remap

__version__ = "0.1.0"
__all__ = [
    "Corpus",
    "Graph",
    "InstructionDescriptor",
    "Module",
    "Remap",
    "SpirvError",
    "SpirvWarning",
    "assemble",
    "compare",
    "compile",
    "concat",
    "diff",
    "entropy",
    "examples",
    "explain",
    "huffman",
    "load",
    "load_ipython_extension",
    "pipeline",
    "read",
    "scan",
    "use_headers",
]

# Names are imported on first use, so that `spvnb --help` does not wait for pandas and numba.
_HOMES = {
    "Corpus": "api.corpus",
    "Graph": "api.graph",
    "InstructionDescriptor": "flow.descriptors",
    "Module": "api.module",
    "Remap": "transform.flags",
    "SpirvError": "errors",
    "SpirvWarning": "errors",
    "assemble": "api.assembling",
    "compare": "api.compare",
    "compile": "api.compiling",
    "concat": "api.corpus",
    "diff": "api.diff",
    "entropy": "stats.information",
    "examples": "api.opening",
    "explain": "api.explaining",
    "huffman": "stats.information",
    "load": "api.opening",
    "load_ipython_extension": "magics",
    "pipeline": "api.pipeline",
    "read": "api.opening",
    "scan": "api.scan",
    "use_headers": "grammar",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'spvnb' has no attribute {name!r}")
        globals()[name] = getattr(import_module(f"spvnb.{_HOMES[name]}"), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return __all__
