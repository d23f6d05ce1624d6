"""`cover`, `sample`, `map` and `write`, of a corpus and of a scan."""

import numpy as np
import pytest
from helpers.likeness import ODD_MODULES, binaries
from helpers.packing import ONE, write
from hypothesis import given
from hypothesis import strategies as st

import spvnb
from spvnb.api.results.statistics import STATISTICS
from spvnb.similarity.features import GROUPS


def features_by_module(corpus):
    table = corpus.instructions.astype({"module": object, "opcode": object})
    held = {name: set("opcodes:" + rows.opcode) for name, rows in table.groupby("module")}
    for name, capability in corpus.stats.capabilities(by="module").iloc[:, :2].to_numpy():
        held[name].add(f"capabilities:{capability}")
    return held


def assert_is_a_tight_cover(corpus, suite, held):
    sizes, taken = corpus.modules.size_bytes, suite.modules.taken_for
    assert set().union(*map(held.get, taken.index)) == set().union(*held.values())
    for name, reasons in taken.items():
        own = held[name].difference(*(held[other] for other in taken.index if other != name))
        assert own == set(reasons.split("; "))
        assert sizes[name] == min(sizes[other] for other in held if own <= held[other])


def test_a_cover_has_all_and_nothing_redundant(examples):
    suite = examples.cover()
    assert_is_a_tight_cover(examples, suite, features_by_module(examples))
    assert len(suite) < len(examples) / 4


@pytest.mark.filterwarnings("ignore:no SPIR-V modules were found")
@given(st.lists(st.tuples(st.sets(st.sampled_from("abcdefgh")), st.integers(0, 9)), max_size=12))
def test_any_sets_are_covered_tightly(modules):
    def binary(extensions, padding):
        text = "".join(f'OpExtension "{each}"\n' for each in sorted(extensions))
        return spvnb.assemble(f"OpCapability Shader\n{text}").to_bytes() + bytes(8 * padding)

    corpus = spvnb.load({str(at): binary(*each) for at, each in enumerate(modules)})
    held = {str(at): {f"extensions:{x}" for x in each} for at, (each, _) in enumerate(modules)}
    assert_is_a_tight_cover(corpus, corpus.cover("extensions"), held)


def test_every_statistic_and_group_can_be_covered(sample):
    for name in STATISTICS:
        counts = getattr(sample.stats, name)(), getattr(sample.cover(name).stats, name)()
        assert len(counts[0]) == len(counts[1]), name
    for name in GROUPS:
        present = [each.features(name).any() for each in (sample, sample.cover(name))]
        assert present[0].equals(present[1]), name


def test_covering_a_column_takes_the_smallest_of_each_value(examples):
    suite = examples.assign(mine=1).cover("folder").modules
    smallest = examples.modules.groupby("folder", observed=True).size_bytes.idxmin()
    assert list(suite.index) == sorted(smallest)
    assert (suite.taken_for == "folder:" + suite.folder.astype(object)).all()
    assert (suite.mine == 1).all()


def test_features_that_do_not_exist_are_refused(sample):
    with pytest.raises(spvnb.SpirvError, match="'opcods'; did you mean 'opcodes'"):
        sample.cover(["opcods"])
    with pytest.raises(spvnb.SpirvError, match="at least one"):
        sample.cover([])
    with pytest.raises(spvnb.SpirvError, match="join it and give its name"):
        sample.cover(sample.families())


def test_a_sample_is_repeatable_nested_and_even(examples, sample):
    def names(n, seed):
        return set(examples.sample(n, seed=seed).modules.index)

    assert names(10, 1) == names(10, np.int64(1)) < names(20, 1) != names(20, 2)
    assert (len(names(0, 1)), len(names(len(examples), None))) == (0, len(examples))
    picks = [sample.sample(1, seed=seed)[0].name for seed in range(350)]
    assert all(25 < picks.count(module.name) < 75 for module in sample)
    for n, message in (8, "a sample of 8 from 7 modules"), (0.5, "n must be a whole number"):
        with pytest.raises(spvnb.SpirvError, match=message):
            sample.sample(n)


def test_map(sample):
    assert sample.map(lambda module: module.bound).equals(sample.modules.bound)
    assert sample.map(lambda module: module.words[:2])["glsl/pbr.frag.spv"][0] == 0x07230203
    with pytest.raises(ZeroDivisionError) as caught:
        sample.map(lambda module: 1 / (module.name != "glsl/pbr.frag.spv"))
    assert "'glsl/pbr.frag.spv'" in caught.value.__notes__[0]


def test_written_files_load_back_and_a_second_run_adds_nothing(sample, tmp_path):
    for _ in range(2):
        files = sample.write(tmp_path / "new" / "out")
        assert list(files) == list(files.index)
        assert binaries(spvnb.load(tmp_path / "new" / "out")) == binaries(sample)


def test_awkward_names_stay_inside_and_lose_nothing(tmp_path):
    plain = ["same.spv", "same#2.spv", "a.zip/x.spv", "_/up.spv"]
    names = [*plain, "same", "same.spv.gz", "same.spvasm", "same.spv/x", "../up.spv", "a.zip/../x"]
    names += [f"{tmp_path}/absolute.spv", "C:\\x", "nul", "..", "é" * 300, "é" * 301, "d/" * 2000]
    corpus = spvnb.load({name: ONE + bytes(4 * at) for at, name in enumerate(names)})
    files = corpus.write(tmp_path / "out")
    back = spvnb.load(tmp_path / "out")
    assert [path.name for path in tmp_path.iterdir()] == ["out"]
    assert len(back) == len(names) and list(files[plain]) == plain
    assert all(back[files[module.name]].to_bytes() == module.to_bytes() for module in corpus)


def test_no_file_is_replaced(tmp_path):
    write(tmp_path, {"x.spv": b"mine"})
    corpus = spvnb.load({"x.spv": ONE, "x": ONE})
    with pytest.warns(spvnb.SpirvWarning, match=r"other files under 1 of 2 names, such as x\.spv"):
        assert corpus.write(tmp_path).tolist() == ["x#2.spv", "x#3.spv"]
    assert (tmp_path / "x.spv").read_bytes() == b"mine"
    with pytest.raises(spvnb.SpirvError, match=r"x\.spv: cannot write: File exists"):
        corpus.write(tmp_path / "x.spv")


@pytest.mark.filterwarnings("ignore::spvnb.SpirvWarning")
def test_a_scan_gives_what_a_corpus_gives(examples, tmp_path):
    source = write(tmp_path / "in", dict(binaries(examples.sample(40))) | ODD_MODULES)
    corpus, scan = spvnb.load(source), spvnb.scan(source, partition_bytes=20_000)
    assert scan.families(0.5).equals(corpus.families(0.5))
    assert scan.variants().table.equals(corpus.variants().table)
    assert scan.cover().modules.taken_for.equals(corpus.cover().modules.taken_for)
    assert binaries(scan.sample(5, seed=2)) == binaries(corpus.sample(5, seed=2))
    assert scan.write(tmp_path / "a").equals(corpus.write(tmp_path / "b"))
    assert sorted(dict(binaries(spvnb.load(tmp_path / "a"))).values()) == sorted(
        dict(binaries(corpus)).values()
    )
