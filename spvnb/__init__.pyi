"""The one list of public names. Type checkers read it, and so does lazy_loader."""

from .analysis.control.instruction_descriptors import InstructionDescriptor as InstructionDescriptor
from .api.assembling import assemble as assemble
from .api.compare import Comparison as Comparison
from .api.compare import compare as compare
from .api.compiling import compile as compile
from .api.compression import Compression as Compression
from .api.corpus import Corpus as Corpus
from .api.corpus import concat as concat
from .api.corpus_map import SimilarityMap as SimilarityMap
from .api.definition import Definition as Definition
from .api.diff import Diff as Diff
from .api.diff import diff as diff
from .api.explaining import Example as Example
from .api.explaining import Explanation as Explanation
from .api.explaining import explain as explain
from .api.graph import Graph as Graph
from .api.hits import HitListings as HitListings
from .api.listing import Listing as Listing
from .api.markov import MarkovChain as MarkovChain
from .api.module import Module as Module
from .api.opening import examples as examples
from .api.opening import load as load
from .api.opening import read as read
from .api.pipeline import Pipeline as Pipeline
from .api.pipeline import pipeline as pipeline
from .api.reflection import CorpusReflection as CorpusReflection
from .api.reflection import Reflection as Reflection
from .api.remapping import Remapping as Remapping
from .api.scan import Scan as Scan
from .api.scan import scan as scan
from .api.study_views import InstructionExplanation as InstructionExplanation
from .api.study_views import ModuleLayout as ModuleLayout
from .api.study_views import SourceView as SourceView
from .api.words import WordView as WordView
from .api.words import word_view as word_view
from .grammar import use_headers as use_headers
from .magics import load_ipython_extension as load_ipython_extension
from .stats.information import entropy as entropy
from .stats.information import huffman as huffman
from .support.errors import SpirvError as SpirvError
from .support.errors import SpirvWarning as SpirvWarning
from .transform.flags import Remap as Remap
from .widgets.explorer import Explorer as Explorer
from .widgets.markov import MarkovExplorer as MarkovExplorer

__version__: str
