"""Families against brute force, and the options of a family against those it was made with."""

import itertools
import random

import numpy as np
import pandas as pd
import pytest
from helpers import editing, near_duplicates
from helpers.likeness import binaries

import spvnb

EDITS = list(editing.ROWS_OF_EDIT)
OPTIONS = {
    "texture": {
        "annotations": """OpName %map "<map>"
            OpDecorate %map DescriptorSet 0
            OpDecorate %map Binding 3""",
        "globals": """%image = OpTypeImage %float 2D 0 0 0 1 Unknown
            %pointer = OpTypePointer UniformConstant %image
            %map = OpVariable %pointer UniformConstant""",
        "body": "%loaded = OpLoad %image %map",
    },
    "wide": {"capabilities": "OpCapability Int64"},
    "twice": {"body": "%again = OpIAdd %uint %c1 %c1"},
}


@pytest.fixture(scope="module")
def mutants(examples):
    """Examples, and chains of edits of them, so that pairs are alike in every degree."""
    chance, found = random.Random(5), {}
    for module in examples.sample(60):
        header, code = editing.parse(module)
        found[module.name] = module.to_bytes()
        for step in range(4):
            for _ in range(1 + len(code) // 60):
                code = chance.choice(EDITS)(code, chance) or code
            found[f"{module.name}/{step}"] = editing.build(header, code).to_bytes()
    return spvnb.load(found)


@pytest.fixture(scope="module")
def matrix(mutants):
    return near_duplicates.similarities(mutants)


@pytest.mark.parametrize("threshold", [0.05, 0.4, 0.7, 0.8, 0.9, 0.95])
def test_families_are_those_of_brute_force(mutants, matrix, threshold):
    family = mutants.families(threshold)
    share, pairs = near_duplicates.recall(matrix, family, threshold)
    assert pairs > 30 and share >= 0.95
    truth = pd.Series(near_duplicates.true_families(matrix, threshold), family.index)
    assert (truth.groupby(family).nunique() == 1).all(), "no link is false"
    assert np.all(np.diff(np.bincount(family)) <= 0)


def test_a_pair_is_linked_up_to_its_exact_similarity(mutants, matrix):
    names = mutants.modules.index
    for first in range(0, 100, 5):
        pair, exact = mutants.select(names[[first, first + 1]]), matrix[first, first + 1]
        assert pair.families(exact - 0.1).nunique() == 1
        assert exact == 1 or pair.families(exact + 1e-9).nunique() == 2


def test_ids_names_and_order_do_not_count(examples):
    module, chance = examples["glsl-debug/pbr.frag.spv"], random.Random(1)
    plain = examples["glsl/pbr.frag.spv"]
    forms = [module, module.remap(spvnb.Remap.STRIP | spvnb.Remap.MAP_ALL)]
    assert spvnb.concat(forms).families(1).tolist() == [0, 0]
    forms = [plain, editing.disguised(*editing.parse(plain), chance), plain.rebind((0, 0), set=7)]
    assert sorted(spvnb.concat(forms).families(1)) == [0, 0, 1]


def test_a_family_far_larger_than_the_window_stays_whole(examples):
    module = examples["glsl/pbr.frag.spv"]
    words = np.tile(module.words, (3000, 1))
    constants = module._batch.offsets[module.instructions.opcode == "OpConstant"] + 3
    for row, chance in enumerate(np.random.default_rng(0).spawn(len(words))):
        words[row, chance.choice(constants, 2)] = 1000 + row
    corpus = spvnb.load({str(at): row.tobytes() for at, row in enumerate(words)})
    assert set(corpus.families()) == {0}


def test_a_family_serves_as_a_column(examples):
    family = examples.families()
    assert family.index.equals(examples.modules.index)
    labelled = examples.join(family)
    assert len(labelled.groupby("family")[0]) == len(examples.select(family == 0)) > 1
    assert labelled.stats.versions(by="family")["count"].sum() == len(examples)


@pytest.mark.parametrize("threshold", [0, 80, -1, float("nan"), "0.8", None])
def test_a_threshold_is_a_share(sample, threshold):
    with pytest.raises(spvnb.SpirvError, match="threshold must be above 0 and at most 1"):
        sample.families(threshold)


@pytest.fixture(scope="module")
def permutations(assembled):
    found = {}
    for flags in itertools.product([False, True], repeat=len(OPTIONS)):
        chosen = list(itertools.compress(OPTIONS, flags))
        parts = {
            "globals": f"%gain = OpConstant %float {2 if 'wide' in chosen else 3}",
            "body": "%sum = OpIAdd %uint %c1 %c2",
        }
        for part, text in (each for name in chosen for each in OPTIONS[name].items()):
            parts[part] = f"{parts.get(part, '')}\n{text}"
        found[f"uber/<{'+'.join(chosen)}>"] = assembled(**parts).to_bytes()
    return spvnb.load(found)


def test_the_options_of_an_uber_shader_are_found(permutations, rows):
    variants = permutations.variants()
    assert rows(variants.table, "option enabled kind name modules min_count max_count") == [
        (0, True, "capability", "Int64", 4, 0, 1),
        (0, True, "constant", "f32 2.0", 4, 0, 1),
        (0, False, "constant", "f32 3.0", 4, 0, 1),
        (1, True, "resource", "<map> (image, set 0, binding 3)", 4, 0, 1),
        (1, True, "opcode", "OpLoad", 4, 0, 1),
        (None, None, "opcode", "OpIAdd", 8, 1, 2),
    ]
    members, names = variants.members, permutations.modules.index
    for word, query in ("texture", "name == 'OpLoad'"), ("twice", "count == 2"):
        assert rows(members.query(query), "module") == [name for name in names if word in name]


def test_the_view_is_escaped_and_bounded(permutations, examples):
    html = permutations.variants()._repr_html_()
    assert "&lt;map&gt;" in html and "<map>" not in html
    assert "<code>&lt;texture+twice&gt;</code>" in html
    assert html.count("●") == 4
    assert repr(permutations.variants()).startswith("<Variants of 8 modules: 2 options>\noption")
    assert len(examples.variants()._repr_html_()) < 40_000
    for names in [], ["glsl/pbr.frag.spv"]:
        assert "the same entry points" in examples.select(names).variants()._repr_html_()


def test_results_do_not_depend_on_batches(examples, small_batches):
    cut = spvnb.load(dict(binaries(examples)))
    assert len(cut._batches) > 1
    assert cut.families(0.6).equals(examples.families(0.6))
    assert cut.variants().members.equals(examples.variants().members)
