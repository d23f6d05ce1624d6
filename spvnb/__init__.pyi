"""The one list of public names. Type checkers read it, and so does lazy_loader."""

from .analysis.control.instruction_descriptors import InstructionDescriptor as InstructionDescriptor
from .api.building import assemble as assemble
from .api.building import compile as compile
from .api.compare import Comparison as Comparison
from .api.compare import compare as compare
from .api.corpus import Corpus as Corpus
from .api.corpus import concat as concat
from .api.diff import Diff as Diff
from .api.diff import diff as diff
from .api.module import Module as Module
from .api.opening import examples as examples
from .api.opening import load as load
from .api.opening import read as read
from .api.pipeline import Pipeline as Pipeline
from .api.pipeline import pipeline as pipeline
from .api.results.compression import Compression as Compression
from .api.results.definition import Definition as Definition
from .api.results.explanation import Example as Example
from .api.results.explanation import Explanation as Explanation
from .api.results.explanation import explain as explain
from .api.results.graph import Graph as Graph
from .api.results.hit_listings import HitListings as HitListings
from .api.results.listing import Listing as Listing
from .api.results.markov_chain import MarkovChain as MarkovChain
from .api.results.reflection import CorpusReflection as CorpusReflection
from .api.results.reflection import Reflection as Reflection
from .api.results.remapping import Remapping as Remapping
from .api.results.similarity_map import SimilarityMap as SimilarityMap
from .api.results.study_views import InstructionExplanation as InstructionExplanation
from .api.results.study_views import ModuleLayout as ModuleLayout
from .api.results.study_views import SourceView as SourceView
from .api.results.word_view import WordView as WordView
from .api.results.word_view import word_view as word_view
from .api.scan import Scan as Scan
from .api.scan import scan as scan
from .grammar import use_headers as use_headers
from .magics import load_ipython_extension as load_ipython_extension
from .stats.information import entropy as entropy
from .stats.information import huffman as huffman
from .support.errors import SpirvError as SpirvError
from .support.errors import SpirvWarning as SpirvWarning
from .transform.flags import Remap as Remap
from .widgets.explorer import Explorer as Explorer
from .widgets.markov_explorer import MarkovExplorer as MarkovExplorer

__version__: str
