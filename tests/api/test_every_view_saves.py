"""Whatever shows itself in a notebook can be saved as a page."""

import importlib
import inspect
import pkgutil
import re
import warnings

import pandas as pd
import pytest

import spvnb

WITH_A_USUAL_FORMAT = (spvnb.Module, spvnb.Corpus, spvnb.Scan)
NEEDING_SPIRV_OPT = {spvnb.CorpusPasses, spvnb.ModulePasses, spvnb.PassExplorer}


def view_classes():
    """Those that `spvnb` names, and those in `api/` that only methods give."""
    found = [getattr(spvnb, name) for name in spvnb.__all__]
    for each in pkgutil.walk_packages(importlib.import_module("spvnb.api").__path__, "spvnb.api."):
        members = vars(importlib.import_module(each.name)).values()
        found += [it for it in members if getattr(it, "__module__", None) == each.name]
    return {
        each
        for each in filter(inspect.isclass, found)
        if hasattr(each, "_repr_html_") and each.__name__[0] != "_" and not inspect.isabstract(each)
    }


@pytest.fixture(scope="module")
def corpus(examples):
    return examples.select("teaching/*.frag.spv")


@pytest.fixture(scope="module")
def module(corpus):
    return corpus["teaching/break_continue.frag.spv"]


def views(corpus, module):
    run, comparison = module.run(seed=1), spvnb.compare(corpus, corpus.remap())
    load = int(module.search("OpLoad").position.iloc[-1])
    return [
        *(module, corpus, spvnb.scan({"a": module.to_bytes()}), corpus.stats, corpus.plot),
        *(module.disassemble(), module.word_view(), module.layout(), module.source_view()),
        *(module.explain(load), module.locate(load), module.definition("main"), module.cfg()),
        *(module.why_divergent(load), module.show_hits("OpLoad"), module.show_lint()),
        *(module.reflect(), corpus.reflect(), spvnb.pipeline(module), module.remap().remapping),
        *(comparison, comparison.plot, spvnb.diff(module, corpus[-1]), spvnb.explain("OpPhi")),
        *(corpus.markov(), corpus.compression(), corpus.similarity_map(), corpus.variants()),
        *(run, run.stats, run.plot, run.source_view(), module.render(2, 2)),
        *(run.explore(), corpus.explore(), corpus.explore_markov()),
    ]


def check_page(view, path):
    with warnings.catch_warnings(action="error", category=spvnb.SpirvWarning):
        view.save(path, **{"format": "html"} if isinstance(view, WITH_A_USUAL_FORMAT) else {})
    page = path.read_text(encoding="utf-8")
    assert page.startswith("<!DOCTYPE html>") and "light dark" in page
    assert not re.search(r'<link|<script|@import|\bsrc="(?!data:)', page)
    saved, shown = (re.sub("<style>.*?</style>", "", it) for it in (page, str(view._repr_html_())))
    assert shown in saved or isinstance(view, spvnb.Diff | spvnb.Comparison)  # These save more.


def test_every_view_is_saved_as_a_page(corpus, module, tmp_path):
    samples = views(corpus, module)
    assert view_classes() - set(map(type, samples)) == NEEDING_SPIRV_OPT
    for view in samples:
        check_page(view, tmp_path / f"{type(view).__name__}.html")


def test_views_of_passes_are_saved_too(corpus, module, need, tmp_path):
    need("spirv-opt")
    passes = module.passes("--ssa-rewrite")
    samples = [corpus.passes("--ssa-rewrite"), passes, passes.explore()]
    assert set(map(type, samples)) == NEEDING_SPIRV_OPT
    for view in samples:
        check_page(view, tmp_path / f"{type(view).__name__}.html")
    passes.save(tmp_path / "passes.png")
    assert (tmp_path / "passes.png").read_bytes().startswith(b"\x89PNG")


def test_a_view_with_a_plot_is_saved_as_that(corpus, tmp_path):
    for view in corpus.markov(), corpus.compression(codecs=["zstd-3"]):
        view.save(tmp_path / "x.pdf")
        assert (tmp_path / "x.pdf").read_bytes().startswith(b"%PDF")


def test_a_module_stays_a_binary_unless_asked(module, tmp_path):
    path = tmp_path / "x.spvasm"
    with pytest.warns(spvnb.SpirvWarning, match=r"not as \.spvasm; pass format='spvasm'"):
        module.save(path)
    assert path.read_bytes() == module.to_bytes()
    module.save(path, format="spvasm")
    assert path.read_bytes() == bytes(module.disassemble())
    with warnings.catch_warnings(action="error", category=spvnb.SpirvWarning):
        for name in ("x.SPV", "x.frag", "x.bin", "x"):
            module.save(tmp_path / name)


def test_a_comparison_stays_text_unless_asked(corpus, tmp_path):
    comparison, path = spvnb.compare(corpus, corpus.remap()), tmp_path / "x.csv"
    with pytest.warns(spvnb.SpirvWarning, match=r"not as \.csv; pass format='csv'"):
        comparison.save(path)
    assert path.read_text(encoding="utf-8").splitlines()[:8] == repr(comparison).splitlines()[:8]
    comparison.save(path, format="csv")
    assert pd.read_csv(path).after.tolist() == comparison.totals().after.tolist()


def test_a_corpus_stays_a_folder_unless_asked(module, tmp_path):
    for open_ in spvnb.load, spvnb.scan:
        with pytest.warns(spvnb.SpirvWarning, match=r"folder, not as \.html; pass format='html'"):
            open_({"a": module.to_bytes()}).save(tmp_path / "x.html")
        assert spvnb.load(tmp_path / "x.html")["a"] == module
