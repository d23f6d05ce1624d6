import numpy as np
import pytest
import zstandard
from helpers.shaders import compute, id_words, shuffled
from hypothesis import given
from hypothesis import strategies as st

import spvnb
from spvnb import Remap

MAPPINGS = [Remap(value) for value in range(2, 16, 2)]


def test_the_flags_have_the_values_of_spirv_remap():
    assert [flag.value for flag in Remap] == [1, 2, 4, 8, 16, 32, 64, 128, 256, 512]
    groups = [Remap.MAP_ALL, Remap.DCE_ALL, Remap.OPT_ALL, Remap.ALL_BUT_STRIP, Remap.DO_EVERYTHING]
    assert groups == [14, 112, 128, 254, 255]


@pytest.mark.parametrize("flags", [*MAPPINGS, Remap.DO_EVERYTHING, Remap(511)], ids=str)
def test_remapping_twice_changes_nothing_more(examples, flags):
    once = examples.remap(flags)
    assert list(once.remap(flags)) == list(once)


@given(
    which=st.integers(0, 10_000),
    seed=st.integers(0, 2**32),
    mapping=st.sampled_from(MAPPINGS),
    others=st.integers(0, 511),
)
def test_the_old_numbering_does_not_matter(examples, which, seed, mapping, others):
    module = examples[which % len(examples)]
    other = shuffled(module, seed)
    for flags in (mapping, mapping | others):
        assert other.remap(flags).to_bytes() == module.remap(flags).to_bytes()
    assert other.remap(0, dense=True) == module.remap(0, dense=True)
    assert other.fingerprint == module.fingerprint


def test_mapping_changes_ids_alone_and_tells_which(examples):
    for module in list(examples)[::9]:
        mapped = module.remap(Remap.MAP_ALL)
        ids = mapped.remapping.ids
        assert ids.new_id.is_unique
        assert ids.new_id.max() < mapped.bound <= 1 << 16
        words, places = module.words.copy(), id_words(module)
        words[places] = ids.set_index("old_id").new_id[words[places]]
        words[3] = mapped.bound
        assert words.tobytes() == mapped.to_bytes()


def test_khronos_sees_the_same_module(examples, tool):
    for name in ("glsl-debug/pbr.frag.spv", "opencl-opt/reduce.cl.spv", "glsl/scan.comp.spv"):
        before, after = (
            tool("spirv-opt", "--compact-ids", "-", "-o", "-", data=module.to_bytes())
            for module in (examples[name], examples[name].remap(Remap.MAP_ALL))
        )
        assert before == after


@pytest.mark.parametrize("flags", [511, 510])
def test_every_example_stays_valid(examples, tool, flags):
    for module in list(examples.remap(flags))[flags % 2 :: 2]:
        tool("spirv-val", "-", data=module.to_bytes())


def test_dense_ids_count_from_one(examples, remap):
    dense = remap(examples["glsl/pbr.frag.spv"], Remap.DO_EVERYTHING, dense=True)
    assert dense.instructions.result_id.dropna().tolist() == list(range(1, dense.bound))


def test_no_flags_change_nothing(examples):
    assert examples[0].remap(Remap.NONE).to_bytes() == examples[0].to_bytes()


def test_like_things_get_like_ids(examples):
    def id_of(module, name):
        mapped = module.remap(Remap.MAP_NAMES).detailed_instructions
        return mapped.result_id[mapped.name == name].item()

    pair = [examples[f"glsl/{name}.frag.spv"] for name in ("pbr", "tonemap")]
    assert len({id_of(module, "main") for module in pair}) == 1
    for opcode in ("OpTypeVoid", "OpTypeFloat"):
        tables = [module.remap(Remap.MAP_TYPES).instructions for module in pair]
        assert len({table.result_id[table.opcode == opcode].item() for table in tables}) == 1


def test_the_examples_pack_better_than_after_canonicalize_ids(examples, tool):
    sample = examples.select(examples.modules.folder.isin(["hlsl", "hlsl-opt", "slang"]))
    passes = ["--canonicalize-ids", "--strip-debug", "-", "-o", "-"]
    theirs = [tool("spirv-opt", *passes, data=module.to_bytes()) for module in sample]
    ours = [module.to_bytes() for module in sample.remap(Remap.MAP_ALL | Remap.STRIP)]
    sizes = [len(zstandard.compress(b"".join(side), 19)) for side in (ours, theirs)]
    assert sizes[0] < 0.8 * sizes[1]


def test_more_like_ids_than_there_is_room_for(build):
    words = build(compute("%100 = OpIAdd %int %one %one")).words
    added = np.tile(words[-7:-2], (70_000, 1))
    added[:, 2] += np.arange(70_000, dtype=np.uint32)
    large = np.concatenate([words[:-7], added.ravel(), words[-2:]])
    large[3] = 70_100
    mapped = spvnb.read(large.tobytes()).remap(Remap.MAP_ALL)
    ids = mapped.instructions.result_id.dropna()
    assert ids.is_unique
    assert ids.max() < mapped.bound < 2 * len(ids)


@pytest.mark.parametrize("flags", [-1, 1024, "STRIP", 1.0])
def test_other_flags_are_refused(examples, flags):
    with pytest.raises(spvnb.SpirvError, match="not a combination"):
        examples[0].remap(flags)
