"""Study SPIR-V from Jupyter.

    corpus = spvnb.load("shaders/")
    corpus.stats.opcodes(by="generator")
    corpus["blur.frag.spv"].cfg()

The names in `__all__`, and what they return, are the public interface. Subpackages are internal.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from spvnb.analysis.control.instruction_descriptors import InstructionDescriptor
    from spvnb.api.assembling import assemble
    from spvnb.api.compare import Comparison, compare
    from spvnb.api.compiling import compile
    from spvnb.api.compression import Compression
    from spvnb.api.corpus import Corpus, concat
    from spvnb.api.corpus_map import SimilarityMap
    from spvnb.api.definition import Definition
    from spvnb.api.diff import Diff, diff
    from spvnb.api.explaining import Example, Explanation, explain
    from spvnb.api.graph import Graph
    from spvnb.api.hits import HitListings
    from spvnb.api.listing import Listing
    from spvnb.api.markov import MarkovChain
    from spvnb.api.module import Module
    from spvnb.api.opening import examples, load, read
    from spvnb.api.pipeline import Pipeline, pipeline
    from spvnb.api.reflection import CorpusReflection, Reflection
    from spvnb.api.remapping import Remapping
    from spvnb.api.scan import Scan, scan
    from spvnb.api.study_views import InstructionExplanation, ModuleLayout, SourceView
    from spvnb.api.words import WordView, word_view
    from spvnb.grammar import use_headers
    from spvnb.magics import load_ipython_extension
    from spvnb.stats.information import entropy, huffman
    from spvnb.support.errors import SpirvError, SpirvWarning
    from spvnb.transform.flags import Remap
    from spvnb.widgets.explorer import Explorer
    from spvnb.widgets.markov import MarkovExplorer

__version__ = "0.1.0"
__all__ = [
    "Comparison",
    "Compression",
    "Corpus",
    "CorpusReflection",
    "Definition",
    "Diff",
    "Example",
    "Explanation",
    "Explorer",
    "Graph",
    "HitListings",
    "InstructionDescriptor",
    "InstructionExplanation",
    "Listing",
    "MarkovChain",
    "MarkovExplorer",
    "Module",
    "ModuleLayout",
    "Pipeline",
    "Reflection",
    "Remap",
    "Remapping",
    "Scan",
    "SimilarityMap",
    "SourceView",
    "SpirvError",
    "SpirvWarning",
    "WordView",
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
    "word_view",
]

# Names are imported on first use, so that `spvnb --help` does not wait for pandas and numba.
_HOMES = {
    "Comparison": "api.compare",
    "Compression": "api.compression",
    "Corpus": "api.corpus",
    "CorpusReflection": "api.reflection",
    "Definition": "api.definition",
    "Diff": "api.diff",
    "Example": "api.explaining",
    "Explanation": "api.explaining",
    "Explorer": "widgets.explorer",
    "Graph": "api.graph",
    "HitListings": "api.hits",
    "InstructionDescriptor": "analysis.control.instruction_descriptors",
    "InstructionExplanation": "api.study_views",
    "Listing": "api.listing",
    "MarkovChain": "api.markov",
    "MarkovExplorer": "widgets.markov",
    "Module": "api.module",
    "ModuleLayout": "api.study_views",
    "Pipeline": "api.pipeline",
    "Reflection": "api.reflection",
    "Remap": "transform.flags",
    "Remapping": "api.remapping",
    "Scan": "api.scan",
    "SimilarityMap": "api.corpus_map",
    "SourceView": "api.study_views",
    "SpirvError": "support.errors",
    "SpirvWarning": "support.errors",
    "WordView": "api.words",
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
    "word_view": "api.words",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'spvnb' has no attribute {name!r}")
        globals()[name] = getattr(import_module(f"spvnb.{_HOMES[name]}"), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return __all__
