"""The examples against SPIRV-Cross, and a corpus against its modules."""

import json
import pickle
import random

import numpy as np
import pandas as pd
import pytest

import spvnb

TABLES = ("entry_points", "resources", "members", "spec_constants", "active_ranges")
CROSS_KINDS = {
    "ubos": "uniform_buffer",
    "ssbos": "storage_buffer",
    "push_constants": "push_constant",
    "inputs": "input",
    "outputs": "output",
    "textures": "sampled_image",
    "separate_images": "image",
    "separate_samplers": "sampler",
    "images": "storage_image",
    "subpass_inputs": "subpass_input",
    "acceleration_structures": "acceleration_structure",
}


@pytest.fixture(scope="module")
def reflected(examples):
    return examples.reflect()


def cross_members(types, type_key, base=0):
    for member in types.get(type_key, {}).get("members", ()):
        offset = base + member["offset"]
        majorness = "RowMajor" if member.get("row_major") else "ColMajor"
        strides = member.get("array_stride"), member.get("matrix_stride")
        yield offset, *strides, majorness if "matrix_stride" in member else None
        if not member.get("physical_pointer"):
            yield from cross_members(types, member["type"], offset)


def test_examples_agree_with_spirv_cross(examples, reflected, tool, rows):
    resources, members = {}, {}
    for module, kind, *row in rows(
        reflected.resources, "module kind id set binding location size_bytes"
    ):
        resources.setdefault((module, kind), []).append(row)
    for row in rows(reflected.members, "module id offset array_stride matrix_stride majorness"):
        members.setdefault(row[:2], []).append(row[2:])
    constants = rows(reflected.spec_constants, "module spec_id default")
    blocks = 0
    for module in examples:
        if module.name.startswith("opencl"):  # SPIRV-Cross reads no kernels
            continue
        report = json.loads(tool("spirv-cross", "-", "--reflect", data=module.to_bytes()))
        for key, kind in CROSS_KINDS.items():
            ours, theirs = resources.get((module.name, kind), []), report.get(key, [])
            places = [[each.get(x) for x in ("set", "binding", "location")] for each in theirs]
            assert [row[1:4] for row in ours] == places, (module.name, kind)
            for (variable, *_, size), each in zip(ours, theirs, strict=True):
                if key in ("ubos", "ssbos", "push_constants"):
                    assert size == each.get("block_size", size), module.name
                    wanted = list(cross_members(report["types"], each["type"]))
                    assert members[module.name, variable] == wanted, module.name
                    blocks += 1
        ours = {spec_id: value for name, spec_id, value in constants if name == module.name}
        theirs = {each["id"]: each for each in report.get("specialization_constants", [])}
        assert ours.keys() == theirs.keys(), module.name
        for spec_id, each in theirs.items():
            if "default_value" in each:  # it gives only those of 32 bits, and Booleans
                assert ours[spec_id] == pytest.approx(float(each["default_value"])), module.name
    assert blocks > 200


def test_a_corpus_has_the_rows_of_its_modules(examples, reflected):
    assert reflected.errors.empty
    for module in list(examples)[::23]:
        reflection = module.reflect()
        for name in TABLES:
            whole, own = getattr(reflected, name), getattr(reflection, name)
            assert whole[whole.module == module.name].to_csv(index=False) == own.to_csv(index=False)


@pytest.mark.parametrize("name", TABLES)
def test_tables_keep_their_columns_when_empty_and_fit_parquet(examples, reflected, name, tmp_path):
    full, empty = getattr(reflected, name), getattr(examples.select([]).reflect(), name)
    assert len(full) and empty.empty
    assert full.dtypes.astype(str).to_dict() == empty.dtypes.astype(str).to_dict()
    assert not [column for column in full if hasattr(pd.DataFrame, column)]
    for column in full.select_dtypes("category"):
        assert set(full[column].cat.categories) == set(full[column].dropna())
    full.to_parquet(tmp_path / "table.parquet")
    assert pd.read_parquet(tmp_path / "table.parquet").to_csv() == full.to_csv()


def test_stripping_changes_only_names(examples, tool, rows):
    module = examples["glsl/pbr.frag.spv"]
    data = tool("spirv-opt", "--strip-debug", "-", "-o", "-", data=module.to_bytes())
    named, stripped = module.reflect(), spvnb.read(data).reflect()
    columns = "id kind set binding location size_bytes read_bytes used"
    assert rows(stripped.resources, columns) == rows(named.resources, columns)
    assert rows(stripped.members, "offset used") == rows(named.members, "offset used")
    assert stripped.resources.name.isna().all()
    assert "_m5[]._m0" in set(stripped.members.path)


def test_a_bad_module_is_reported_and_the_rest_go_on(examples, assembled, rows):
    bad = assembled(globals="%v = OpVariable %float Uniform")
    corpus = spvnb.load({"bad": bad.to_bytes(), "good": examples["glsl/pbr.vert.spv"].to_bytes()})
    with pytest.warns(spvnb.SpirvWarning, match="1 of 2 modules could not be reflected"):
        reflection = corpus.reflect()
    [(name, offset, message)] = rows(reflection.errors, "module offset message")
    assert (name, bad.words[offset] & 0xFFFF) == ("bad", 59)  # OpVariable
    assert "is not a pointer" in message
    assert set(reflection.resources.module) == {"good"}
    assert "is not a pointer" in reflection._repr_html_()


def test_results_can_be_pickled(examples, reflected):
    for reflection in (
        reflected,
        examples["teaching/spec_constants.comp.spv"].reflect(None, {1: 9}),
    ):
        assert pickle.loads(pickle.dumps(reflection)).spec_constants.equals(
            reflection.spec_constants
        )


@pytest.mark.filterwarnings("ignore::spvnb.SpirvWarning")
def test_damaged_modules_get_rows_or_an_error(examples):
    chance = random.Random(5)
    small = [module.words for module in examples if len(module.words) < 1200]
    cases = {}
    for number in range(1500):
        words = chance.choice(small).copy()
        for _ in range(chance.choice([1, 3])):
            at = chance.randrange(5, len(words))
            words[at] = chance.choice([0, 0xFFFFFFFF, chance.randrange(64), chance.choice(words)])
        cases[str(number)] = words.tobytes()
    corpus = spvnb.load(cases)
    reflection = corpus.reflect()
    assert len(reflection.errors) and reflection.entry_points.module.nunique() > len(corpus) / 2
    assert not np.isin(reflection.errors.module, reflection.resources.module.unique()).any()


def test_entry_points_need_no_call_of_reflect(examples):
    corpus = examples.select(["teaching/for.frag.spv", "teaching/minimal.comp.spv"])
    assert corpus.entry_points.stage.tolist() == ["Fragment", "GLCompute"]
    for modules in (corpus, *corpus):
        assert modules.entry_points.equals(modules.reflect().entry_points)
