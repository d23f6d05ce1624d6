import gc
import weakref
import zlib

import numpy as np
import pytest
import zstandard
from helpers.shaders import compute, shuffled
from hypothesis import given
from hypothesis import strategies as st

import spvnb
from spvnb import Remap

pytestmark = pytest.mark.filterwarnings("ignore::spvnb.SpirvWarning")


@pytest.fixture(scope="module")
def teaching(examples):
    return examples.select(examples.modules.folder == "teaching")


def with_tail(module, *words):
    return module.to_bytes() + np.array(words, np.uint32).tobytes()


def test_a_corpus_gives_what_its_modules_give_alone(examples):
    small = examples.assign(mine=range(len(examples))).remap(511)
    assert small.modules.mine.tolist() == list(range(len(examples)))
    for name in examples.modules.index[::7]:
        alone = examples[name].remap(511)
        assert small[name] == alone
        assert small[name].remapping.removed.equals(alone.remapping.removed)
        assert examples.fingerprints[name] == examples[name].fingerprint
    assert examples.remapping is None
    saved = examples.modules.size_bytes.sum() - small.modules.size_bytes.sum()
    assert small.remapping.passes.size_bytes.sum() == saved
    ids = small.remapping.ids
    assert ids.new_id.isna().sum() == small.remapping.removed.result_id.count()
    assert len(ids.merge(examples.instructions, on=["module", "position", "opcode"])) == len(ids)


@pytest.mark.parametrize(
    ("tail", "message"),
    [
        ([1 << 16 | 60000], r"OpUnknown\(60000\) may hold ids"),
        ([3 << 16 | 62, 999, 999], "OpStore uses %999, which is never defined"),
        ([2 << 16 | 19, 1], "OpTypeVoid defines %1 a second time"),
        ([2 << 16 | 0, 1], "OpNop has an operand that the grammar lacks"),
    ],
)
def test_refusals_name_the_place_and_spoil_nothing_else(examples, tail, message):
    good = examples["glsl/blur.frag.spv"]
    binaries = {"a": good.to_bytes(), "b": with_tail(good, *tail), "c": good.to_bytes(), "d": b""}
    corpus = spvnb.load(binaries).assign(mine=[1, 2, 3])
    with pytest.raises(spvnb.SpirvError, match=f"b: word {len(good.words)}: .*{message}"):
        corpus["b"].remap()
    with pytest.warns(spvnb.SpirvWarning, match="1 of 3 modules could not be remapped"):
        small = corpus.remap()
    assert small.modules.mine.to_dict() == {"a": 1, "c": 3}
    assert small.errors.module.tolist() == ["b", "d"]
    assert list(small) == [good.remap()] * 2
    assert set(small.remapping.removed.module) == set(small.remapping.ids.module) == {"a", "c"}
    assert corpus.duplicates("fingerprint").module.tolist() == ["a", "c"]
    assert len(corpus.select("b").remap()) == 0


@given(seed=st.integers(0, 2**32), flags=st.integers(1, 511))
def test_damaged_modules_are_remapped_or_refused(teaching, seed, flags):
    chance, binaries = np.random.default_rng(seed), {}
    for module in teaching:
        words = module.words.copy()
        words[chance.integers(len(words) * 2 // 3, len(words), 2)] = chance.integers(0, 40, 2)
        binaries[module.name] = words.tobytes()
    corpus = spvnb.load(binaries)
    small = corpus.remap(flags)
    assert len(small) + len(small.errors) == len(binaries)
    assert len(corpus.fingerprints) == len(corpus)


def test_debug_builds_have_the_fingerprints_of_the_plain_ones(examples):
    prints = examples.fingerprints
    debug = prints[prints.index.str.contains("-debug/")]
    assert len(debug) > 10
    assert debug.tolist() == prints[debug.index.str.replace("-debug", "")].tolist()
    assert prints[prints.index.str.startswith("glsl/")].is_unique


def test_fingerprints_tell_small_differences_apart(build):
    variables = "%a = OpVariable %private Private\n%b = OpVariable %private Private"
    stores = "OpStore %a %one\nOpStore %b %two\n"
    texts = [
        compute(stores + last, globals_=variables, notes=notes)
        for last, notes in [
            ("%x = OpLoad %int %a", ""),
            ("%x = OpLoad %int %b", ""),
            ("%x = OpLoad %int %a Volatile", ""),
            ("%x = OpLoad %int %a", "OpDecorate %a RelaxedPrecision"),
            ("%x = OpLoad %int %a", "OpDecorate %b RelaxedPrecision"),
            ("%x = OpLoad %int %a\n%y = OpLoad %int %a\nOpStore %b %x", ""),
            ("%x = OpLoad %int %a\n%y = OpLoad %int %a\nOpStore %b %y", ""),
        ]
    ]
    modules = [*map(build, texts), build(texts[0], "1.0"), build(texts[0].replace('"main"', '"m"'))]
    assert len({module.fingerprint for module in modules}) == len(modules)


def test_duplicates(examples, tmp_path):
    first, second, third = (examples[at] for at in (20, 21, 22))
    modules = [second, first, third, shuffled(first, 1), second, first.remap(Remap.STRIP)]
    corpus = spvnb.load({str(n): module.to_bytes() for n, module in enumerate(modules)})
    columns = ["group", "module", "original", "copies"]
    assert corpus.duplicates()[columns].to_numpy().tolist() == [[0, "0", "0", 2], [0, "4", "0", 2]]
    twins = corpus.duplicates("fingerprint")
    assert twins.module.tolist() == ["1", "3", "5", "0", "4"]
    assert twins.original.tolist() == ["1", "1", "1", "0", "0"]
    twins.to_parquet(tmp_path / "twins.parquet")
    with pytest.raises(spvnb.SpirvError, match="not 'name'"):
        corpus.duplicates("name")


def test_the_record_lets_go_of_the_input(teaching):
    source = spvnb.load({module.name: module.to_bytes() for module in teaching})
    columns, count = weakref.ref(source._batches[0].words), len(source.instructions)
    small = source.remap()
    del source
    gc.collect()
    assert columns() is None
    assert len(small.remapping.removed) == count - len(small.instructions)


def test_an_empty_corpus_has_the_same_tables(teaching):
    def kinds(corpus):
        record = corpus.remap(511).remapping
        tables = [record.ids, record.removed, record.passes, corpus.duplicates("fingerprint")]
        tables.append(corpus.compression(codecs=["zlib-1"]).table)
        return [table.dtypes.astype(str).to_dict() for table in tables]

    assert kinds(teaching.select([])) == kinds(teaching)


def test_compression_reports_what_the_compressors_give(teaching):
    raw = [module.to_bytes() for module in teaching]
    small = [module.to_bytes() for module in teaching.remap()]
    sizes = teaching.compression().sizes
    assert sizes.loc["raw", "none"] == sum(map(len, raw))
    assert sizes.loc["raw", "zlib-9"] == len(zlib.compress(b"".join(raw), 9))
    assert sizes.loc["remapped", "zstd-19"] == len(zstandard.compress(b"".join(small), 19))
    alone = teaching.compression(codecs=["zstd-3"], together=False).sizes
    assert alone.loc["remapped", "zstd-3"] == sum(len(zstandard.compress(each)) for each in small)
    with pytest.raises(spvnb.SpirvError, match="no codec 'zstd-99'"):
        teaching.compression(codecs=["zstd-99"])


def test_compression_leaves_out_what_cannot_be_remapped(teaching):
    good = teaching[0].to_bytes()
    corpus = spvnb.load({"good": good, "odd": good + (1 << 16 | 60000).to_bytes(4, "little")})
    with pytest.warns(spvnb.SpirvWarning, match="1 of 2 modules could not be remapped"):
        result = corpus.compression(codecs=["zlib-1"])
    assert result.table.equals(spvnb.load({"good": good}).compression(codecs=["zlib-1"]).table)
    assert result.errors.module.tolist() == ["odd"]
    assert "OpUnknown(60000)" in result.errors.message[0]
    assert "1 module, packed together (1 left out" in repr(result)


def test_views_show_the_figures_and_escape_names(teaching):
    result = teaching.compression(codecs=["zlib-6"])
    assert [bar.get_width() for bar in result.plot().patches] == result.sizes["zlib-6"].tolist()
    assert "zlib-6" in result._repr_html_()
    record = spvnb.read({"<b>.spv": teaching[0].to_bytes()}).remap().remapping
    assert "&lt;b&gt;.spv" in record._repr_html_()
    assert "OpSource" in record._repr_html_()
    assert repr(record).startswith(f"<Remapping DO_EVERYTHING: {len(teaching[0].to_bytes()):,} to")
