"""Specialization values are read by the module's own types, applied, and checked."""

import math
import struct
from pathlib import Path

import pytest
from helpers.likeness import binaries, quietly
from helpers.packing import ONE, TWO, foz, foz_module, foz_pipeline, foz_stage

import spvnb
from spvnb.io.loading import pipeline_checks

GAME = Path(__file__).parents[3] / "corpora/game.foz"
A = f"{0xA:016x}"
TYPES = {
    "bool": ("OpTypeBool", "<I", 2, "true"),
    "u8": ("OpTypeInt 8 0", "<B", 200, "200"),
    "s16": ("OpTypeInt 16 1", "<h", -2, "-2"),
    "s32": ("OpTypeInt 32 1", "<i", -7, "-7"),
    "u64": ("OpTypeInt 64 0", "<Q", 2**64 - 1, "18446744073709551615"),
    "f16": ("OpTypeFloat 16", "<e", 1.5, "1.5"),
    "f32": ("OpTypeFloat 32", "<f", -0.0, "-0.0"),
    "f64": ("OpTypeFloat 64", "<d", 0.1, "0.1"),
}


def shader(model, declarations, decorations="", interface="", head="", body=""):
    mode = {"GLCompute": "LocalSize 1 1 1", "Fragment": "OriginUpperLeft"}.get(model)
    return spvnb.assemble(f"""
        OpCapability Shader
        {head}
        OpMemoryModel Logical GLSL450
        OpEntryPoint {model} %main "main" {interface}
        {f"OpExecutionMode %main {mode}" if mode else ""}
        {decorations}
        {declarations}
        %void = OpTypeVoid
        %signature = OpTypeFunction %void
        %main = OpFunction %void None %signature
        %start = OpLabel
        {body}
        OpReturn
        OpFunctionEnd
    """).to_bytes()


def with_constants(**spec_ids):
    lines = [
        f"%{name} = {TYPES[name][0]}\n%c_{name} = "
        + (f"OpSpecConstant %{name} 1" if name != "bool" else "OpSpecConstantFalse %bool")
        for name in spec_ids
    ]
    return shader(
        "GLCompute",
        "\n".join(lines),
        "\n".join(f"OpDecorate %c_{name} SpecId {key}" for name, key in spec_ids.items()),
        head="\n".join(f"OpCapability {c}" for c in "Int8 Int16 Int64 Float16 Float64".split()),
    )


def compute(module, *specializations):
    stages = (foz_stage(32, 0xA, values) for values in specializations)
    pipelines = (foz_pipeline(7, key, stage) for key, stage in enumerate(stages))
    return spvnb.load(foz(foz_module(0xA, module), *pipelines))


@pytest.fixture(scope="module")
def game():
    return spvnb.load(GAME)


def test_every_type_is_read_and_set(also_validate):
    module = with_constants(**{name: key for key, name in enumerate(TYPES)})
    given = {key: struct.pack(*each[1:3]) for key, each in enumerate(TYPES.values())}
    corpus = compute(module, given | {99: b"\1\2"})
    table, texts = corpus.specializations, [each[3] for each in TYPES.values()]
    assert table.type.tolist()[:-1] == list(TYPES)
    assert table.text.tolist() == [*texts, "0x0201"]
    assert table.default_text.tolist()[:-1] == corpus.spec_constants.text.tolist()
    assert table.value.tolist()[:4] == [1, 200, -2, -7]
    assert math.isnan(table.value.iloc[-1])
    assert list(map(bytes.fromhex, table.data)) == [*given.values(), b"\1\2"]
    (used,) = corpus.as_used()
    assert used.spec_constants.text.tolist() == texts
    also_validate(used.to_bytes())


def test_spirv_opt_sets_the_same_defaults(game, need, tool):
    need("spirv-opt")
    used = game.as_used()
    labels = used.modules.dropna(subset="specialization")
    for name, source, text in labels[["specialized_from", "specialization"]].itertuples():
        values = "--set-spec-const-default-value=" + text.replace("=", ":").replace(",", "")
        theirs = tool("spirv-opt", values, "-", "-o", "-", data=game[source].to_bytes())
        assert used[name].constants.text.tolist() == spvnb.read(theirs).constants.text.tolist()
    assert len(labels) > 10
    assert used.validate().valid.all()


def test_one_module_for_each_module_and_specialization(game):
    labelled = game.assign(own=range(len(game)))
    used, keys = labelled.as_used(), ["specialized_from", "specialization"]
    before, after = game.pipelines, used.pipelines
    assert len(used) == len(before[["module", "specialization"]].drop_duplicates())
    assert after.drop(columns="module").equals(before.drop(columns="module"))
    linked = used.modules.loc[after.module, keys].fillna("").to_numpy().tolist()
    assert linked == before[["module", "specialization"]].astype(object).fillna("").values.tolist()
    assert used.modules.own.tolist() == labelled.modules.own[used.modules.specialized_from].tolist()
    for name, source, text in used.modules[keys].fillna("").itertuples():
        assert name.partition("@")[:2] == (source, "@" * bool(text))
        assert text or used[name].to_bytes() == game[name].to_bytes()
    assert {64, 128, 256} <= set(used.entry_points.workgroup_x.dropna())
    assert binaries(used.as_used()) == binaries(used)
    part = game.select(used.modules.dropna(subset="specialization").specialized_from[:1]).as_used()
    assert len(part) > 0 and set(binaries(part)) < set(binaries(used))


def test_with_no_pipelines_it_is_empty_and_says_so():
    with pytest.warns(spvnb.SpirvWarning, match="no recorded pipeline uses"):
        assert len(spvnb.load(ONE).as_used()) == 0
    with pytest.warns(spvnb.SpirvWarning, match="nothing to check"):
        assert spvnb.load(ONE).check_pipelines().empty


def test_labels_are_added_beside_earlier_ones_and_spare_a_users_own(game):
    keys = ["specialized_from", "specialization"]
    used = game.as_used()
    both = spvnb.concat({"new": game, "old": used}).as_used().groupby("folder")
    assert both["old"].modules[keys].values.tolist() == used.modules[keys].values.tolist()
    assert both["new"].modules.specialization.tolist() == used.modules.specialization.tolist()
    assert both["new"].modules.specialized_from.str.startswith("new/").all()
    assert (game.assign(specialization=7).as_used().modules.specialization == 7).all()


def test_a_whole_cache_as_one_pipeline_is_sent_to_check_pipelines(game, examples):
    with pytest.raises(spvnb.SpirvError, match=r"one Vertex stage.*use its check_pipelines\(\)$"):
        spvnb.pipeline(game)
    with pytest.raises(spvnb.SpirvError, match="are two; leave one out"):
        spvnb.pipeline(examples.select(["glsl/pbr.vert.spv", "glsl/ocean.vert.spv"]))
    with pytest.raises(TypeError, match=r"not a Scan; see its load\(\)"):
        spvnb.pipeline(spvnb.scan(GAME))


def test_the_permutations_of_the_uber_shader_show_its_macros(game):
    family = game.select(game.families() == 0)
    built = spvnb.load(GAME.parent / "permutations")
    assert set(family.modules.sha256) == set(built.modules.sha256)
    members = built.variants().members
    for macro, feature in {"alpha_test": "OpKill", "normal_map": "Cross"}.items():
        having = members.module[members.name == feature]
        assert having.tolist() == [name for name in built.modules.index if macro in name]
    assert members.option.nunique() == 3


def test_a_value_of_the_wrong_size_leaves_the_default():
    corpus = compute(with_constants(s32=0, bool=1), {0: b"\5\0", 1: b"\1"})
    assert corpus.pipelines.specialization.tolist() == ["0=0x0005, 1=true"]
    with pytest.warns(spvnb.SpirvWarning, match="constant 0 is s32, but is given 2 bytes"):
        assert corpus.as_used().spec_constants.text.tolist() == ["1", "true"]
    assert corpus.check_pipelines().kind.tolist() == ["bad_specialization"]


def test_constants_that_share_an_id_are_set_where_they_agree():
    corpus = compute(with_constants(s32=0, f32=0), {0: bytes(4)}, {0: struct.pack("<f", 2)})
    with pytest.warns(spvnb.SpirvWarning, match="1 of the values .* differ in type"):
        used = corpus.as_used()
    assert [used[name].spec_constants.value.tolist() for name in used.pipelines.module] == [
        [0, 0],
        [1, 1],
    ]


def test_two_nans_are_two_specializations():
    nans = [struct.pack("<I", bits) for bits in (0x7FC00000, 0x7FC00001)]
    used = compute(with_constants(f32=0), *({0: nan} for nan in nans)).as_used()
    assert all(
        nan in used[name].to_bytes() for nan, name in zip(nans, used.pipelines.module, strict=True)
    )


def test_the_checks_are_those_of_spvnb_pipeline(game):
    used, problems = game.as_used(), game.check_pipelines()
    for key, stages in used.pipelines.query("kind == 'graphics'").groupby(
        "pipeline", observed=True
    ):
        expected = spvnb.pipeline(*(used[name] for name in stages.module)).problems
        assert problems.message[problems.pipeline == key].tolist() == expected.message.tolist()
    assert problems.query("severity == 'error'").pipeline.nunique() == 1


def passing_an_array(model, storage):
    declarations = f"""
        %int = OpTypeInt 32 1
        %float = OpTypeFloat 32
        %length = OpSpecConstant %int 2
        %array = OpTypeArray %float %length
        %pointer = OpTypePointer {storage} %array
        %passed = OpVariable %pointer {storage}
        %zero = OpConstantNull %array
    """
    body = "OpStore %passed %zero" if storage == "Output" else "%read = OpLoad %array %passed"
    decorations = "OpDecorate %length SpecId 0\nOpDecorate %passed Location 0"
    return shader(model, declarations, decorations, "%passed", body=body)


def test_checks_see_the_specialization_and_each_combination_once(monkeypatch):
    def linking(key, vertex, length, extra):
        fragment = foz_stage(16, 3, {0: struct.pack("<i", length)} | extra)
        return foz_pipeline(6, key, foz_stage(1, vertex), fragment)

    modules = [foz_module(key, passing_an_array("Vertex", "Output")) for key in (1, 2)]
    modules.append(foz_module(3, passing_an_array("Fragment", "Input")))
    pipelines = [linking(0, 1, 2, {}), linking(1, 1, 3, {}), linking(2, 2, 3, {9: b"?"})]
    calls, check = [], pipeline_checks.pipeline_rows
    monkeypatch.setattr(pipeline_checks, "pipeline_rows", lambda *a: calls.append(a) or check(*a))
    problems = spvnb.load(foz(*modules, *pipelines)).check_pipelines()
    assert {int(key, 16) for key in problems.query("severity == 'error'").pipeline} == {1, 2}
    assert len(calls) == 2


def test_what_cannot_be_checked_is_a_row():
    vertex, fragment = foz_stage(1, 0xB), foz_stage(16, 0xA)
    stages = [
        [vertex, foz_stage(16, 0xA, name="other")],
        [vertex, vertex],
        [vertex, foz_stage(16, 0xC)],
        [foz_stage(1 << 14, 0xA)],
        [vertex, fragment],
    ]
    pipelines = [foz_pipeline(6, key, *each) for key, each in enumerate(stages)]
    corpus = spvnb.load(foz(foz_module(0xA, ONE), foz_module(0xB, TWO), *pipelines))
    problems = corpus.check_pipelines().sort_values("pipeline").query(f"pipeline != '{4:016x}'")
    assert problems.kind.tolist() == [
        "no_entry_point",
        "bad_stages",
        "not_checked",
        "no_entry_point",
    ]
    assert problems.message.iloc[0].startswith("the module has no Fragment entry point 'other'")
    part = quietly(corpus.select([A]).check_pipelines)
    assert f"the Vertex module {0xB:016x} is not in this corpus" in set(part.message)


def test_a_mesh_stage_may_be_nvidia_s():
    head = 'OpCapability MeshShadingNV\nOpExtension "SPV_NV_mesh_shader"'
    module = foz_module(0xA, shader("MeshNV", "", head=head))
    corpus = spvnb.load(foz(module, foz_pipeline(6, 1, foz_stage(128, 0xA))))
    assert corpus.pipelines.stage.tolist() == ["MeshEXT"]
    assert corpus.check_pipelines().empty


def test_a_library_may_take_rays_that_none_of_its_stages_sends():
    declarations = """
        %int = OpTypeInt 32 1
        %float = OpTypeFloat 32
        %to_int = OpTypePointer RayPayloadKHR %int
        %to_float = OpTypePointer IncomingRayPayloadKHR %float
        %sent = OpVariable %to_int RayPayloadKHR
        %taken = OpVariable %to_float IncomingRayPayloadKHR
    """
    module, stage = foz_module(1, shader("ClosestHitKHR", declarations)), foz_stage(1024, 1)
    pipelines = foz_pipeline(9, 1, stage, flags=0x800), foz_pipeline(9, 2, libraries=[1])
    problems = spvnb.load(foz(module, *pipelines)).check_pipelines()
    assert problems[["pipeline", "kind"]].values.tolist() == [[f"{2:016x}", "payload_mismatch"]]
