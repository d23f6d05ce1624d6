"""Requirements and profiles, against the appendix on SPIR-V in the Vulkan specification."""

import json
import subprocess

import pandas as pd
import pytest
from handmade import binary, op
from helpers.likeness import binaries
from hypothesis import given
from hypothesis import strategies as st

import spvnb

WAY = ["feature", "property", "bit", "extension", "core_version"]
VOTE = "VK_SUBGROUP_FEATURE_VOTE_BIT"


def declaring(*names, version="1.0"):
    lines = [
        f'OpExtension "{name}"' if name.startswith("SPV_") else f"OpCapability {name}"
        for name in names
    ]
    text = "\n".join([*lines, "OpMemoryModel Logical GLSL450"])
    return spvnb.assemble(text, target_env=f"spv{version}")


def ways(table, name):
    rows = table.loc[table.name == name, WAY].astype(object).to_numpy()
    return [" ".join(filter(pd.notna, row)) for row in rows]


def device(version="1.0", *extensions, **structs):
    block = {"extensions": dict.fromkeys(extensions, 1), "features": {}, "properties": {}}
    for name, members in structs.items():
        block["features" if "Features" in name else "properties"][f"VkPhysicalDevice{name}"] = (
            members
        )
    return {
        "profiles": {"test": {"api-version": f"{version}.0", "capabilities": ["device"]}},
        "capabilities": {"device": block},
    }


def needs(module, profile, **options):
    (row,) = module.supported_by(profile, **options).itertuples()
    assert row.supported == pd.isna(row.needs) == pd.isna(row.lacks)
    return None if row.supported else row.needs


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("Shader", ["1.0"]),
        ("Float64", ["shaderFloat64 1.0"]),
        ("Int8", ["shaderInt8 1.2", "shaderInt8 VK_KHR_shader_float16_int8"]),
        ("MultiView", ["multiview 1.1", "multiview VK_KHR_multiview"]),
        ("GroupNonUniformVote", [f"subgroupSupportedOperations {VOTE} 1.1"]),
        ("ShaderNonUniform", ["1.2", "VK_EXT_descriptor_indexing"]),
        ("SPV_KHR_8bit_storage", ["1.2", "VK_KHR_8bit_storage"]),
        ("Kernel", [""]),
        ("SPV_made_up", [""]),
    ],
)
def test_ways_to_meet_a_declaration(name, expected):
    table = declaring(name, name).requirements
    assert ways(table, name) == expected
    assert table.allowed.tolist() == [True, *map(bool, expected)]


def test_unknown_numbers_are_not_allowed():
    data = bytearray(binary(op("Capability", 99_999)))
    data[4:8] = (0x10900).to_bytes(4, "little")
    with pytest.warns(spvnb.SpirvWarning):
        module = spvnb.read(bytes(data))
    assert module.requirements.name.tolist() == ["1.9", "Unknown(99999)"]
    assert not module.requirements.allowed.any()
    assert needs(module, device("1.4")) == "not allowed in Vulkan"


@pytest.mark.parametrize("minor", range(7))
def test_versions_are_those_that_the_validator_accepts(minor, need):
    need("spirv-val")
    module = declaring("Shader", version=f"1.{minor}")
    profiles = {f"vulkan1.{core}": device(f"1.{core}") for core in range(5)}
    profiles["vulkan1.1spv1.4"] = device("1.1", "VK_KHR_spirv_1_4")
    for environment, profile in profiles.items():
        is_refused = "Invalid SPIR-V binary version" in module.validate(environment).message[0]
        assert (needs(module, profile) is not None) == is_refused


@pytest.mark.parametrize(
    ("name", "profile", "expected"),
    [
        ("Float64", device(Features={"shaderFloat64": True}), None),
        ("Float64", device(Features2={"features": {"shaderFloat64": True}}), None),
        ("Float64", device(Features={"shaderFloat64": False}), "shaderFloat64"),
        ("Int8", device("1.2", Vulkan12Features={"shaderInt8": True}), None),
        ("Int8", device("1.2", ShaderFloat16Int8Features={"shaderInt8": True}), None),
        (
            "Int8",
            device(
                "1.0", "VK_KHR_shader_float16_int8", Float16Int8FeaturesKHR={"shaderInt8": True}
            ),
            None,
        ),
        ("Int8", device("1.2"), "shaderInt8"),
        ("Int8", device("1.1"), "shaderInt8 (with Vulkan 1.2 or VK_KHR_shader_float16_int8)"),
        ("Int8", device("1.4"), None),
        ("Int8", device("1.10"), None),
        ("Int8", device("1.4", Vulkan12Features={"shaderInt8": False}), "shaderInt8"),
        ("Float16", device("1.0", "VK_AMD_gpu_shader_half_float"), None),
        ("MultiView", device("1.1"), None),
        ("RayQueryKHR", device("1.2", "VK_KHR_ray_query"), None),
        ("StorageUniformBufferBlock16", device("1.1"), "storageBuffer16BitAccess"),
        (
            "GroupNonUniformVote",
            device("1.1", SubgroupProperties={"supportedOperations": [VOTE]}),
            None,
        ),
        (
            "GroupNonUniformVote",
            device("1.2", Vulkan11Properties={"subgroupSupportedOperations": 3}),
            None,
        ),
        (
            "GroupNonUniformVote",
            device("1.2", Vulkan11Properties={"subgroupSupportedOperations": 5}),
            VOTE,
        ),
        (
            "RoundingModeRTZ",
            device("1.2", FloatControlsProperties={"shaderRoundingModeRTZFloat32": True}),
            None,
        ),
        (
            "CooperativeMatrixKHR",
            device(
                "1.3",
                "VK_NV_cooperative_matrix",
                CooperativeMatrixFeaturesNV={"cooperativeMatrix": True},
            ),
            "cooperativeMatrix (with VK_KHR_cooperative_matrix)",
        ),
        ("SPV_KHR_8bit_storage", device("1.1"), "Vulkan 1.2 or VK_KHR_8bit_storage"),
    ],
)
def test_what_a_device_needs(name, profile, expected):
    assert needs(declaring(name), profile) == expected


def test_profiles_build_on_one_another_and_alternatives_promise_what_they_share():
    def having(*features):
        return {"features": {"VkPhysicalDeviceFeatures": dict.fromkeys(features, True)}}

    document = {
        "profiles": {
            "old": {"api-version": "1.0.0", "capabilities": ["base"], "profiles": ["new"]},
            "new": {"api-version": "1.1.0", "capabilities": [["a", "b"]], "profiles": ["old"]},
            "bare": {"api-version": "1.0.0", "optionals": ["base"]},
        },
        "capabilities": {
            "base": having("geometryShader"),
            "a": having("shaderInt16", "shaderInt64"),
            "b": having("shaderInt16"),
        },
    }
    module = declaring("Geometry", "Int16", "Int64")
    assert needs(module, document, name="new") == "shaderInt64"
    assert needs(module, document, name="bare") == "geometryShader; shaderInt16; shaderInt64"
    with pytest.raises(spvnb.SpirvError, match="choose one with name=: old, new, bare"):
        module.supported_by(document)
    with pytest.raises(spvnb.SpirvError, match="no profile 'nev'; did you mean 'new'"):
        module.supported_by(document, name="nev")


def test_groups_by_own_columns():
    files = {"a": ["Shader"], "b": ["Int64", "Float64"], "c": ["Int64"], "d": ["Shader"]}
    corpus = spvnb.load({name: declaring(*each).to_bytes() for name, each in files.items()})
    corpus = corpus.assign(game=["x", "x", "x", None], lacks=1)
    table = corpus.supported_by(device(), by="game")
    assert table.iloc[0].tolist() == [
        "x",
        False,
        3,
        1,
        "Float64, Int64",
        "shaderFloat64; shaderInt64",
    ]
    assert table.iloc[1, 1:4].tolist() == [True, 1, 1]
    counts = corpus.stats.requirements(by="game").query("name == 'Int64'")
    assert counts[["game", "needs", "modules"]].to_numpy().tolist() == [["x", "shaderInt64", 2]]
    with pytest.raises(spvnb.SpirvError, match="cannot group by 'lacks'"):
        corpus.supported_by(device(), by="lacks")
    assert corpus.select([]).supported_by(device(), by="game").columns.equals(table.columns)


@pytest.mark.parametrize("by", ["module", ["language", "version"]])
def test_a_scan_answers_as_a_corpus(examples, by):
    scan = spvnb.scan(dict(binaries(examples)), partition_bytes=200_000)
    profile = device("1.1")
    expected = examples.supported_by(profile, by=by)
    assert 0 < expected.supported.sum() < len(expected)
    assert scan.supported_by(profile, by=by).to_csv() == expected.to_csv()


def test_a_profile_that_vulkaninfo_wrote(need, tmp_path):
    subprocess.run([need("vulkaninfo"), "--json"], cwd=tmp_path, capture_output=True, check=True)
    (path,) = tmp_path.glob("*.json")
    block = json.loads(path.read_bytes())["capabilities"]["device"]
    features = block["features"]["VkPhysicalDeviceVulkan12Features"]
    operations = block["properties"]["VkPhysicalDeviceSubgroupProperties"]["supportedOperations"]
    expected = {
        "Float64": block["features"]["VkPhysicalDeviceFeatures"]["shaderFloat64"],
        "GroupNonUniformClustered": "VK_SUBGROUP_FEATURE_CLUSTERED_BIT" in operations,
        "GroupNonUniformVote": VOTE in operations,
        "Int8": features["shaderInt8"],
        "Kernel": False,
        "RuntimeDescriptorArray": features["runtimeDescriptorArray"],
        "SPV_KHR_ray_query": "VK_KHR_ray_query" in block["extensions"],
        "Shader": True,
    }
    corpus = spvnb.load({name: declaring(name).to_bytes() for name in expected})
    assert corpus.supported_by(path).set_index("module").supported.to_dict() == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "device.json: cannot be read"),
        (b'{\n"profiles": }', "device.json: line 2, column 13: is not JSON"),
        (b"\xff\xfe\xfd", "device.json: is not JSON"),
        (b"[]", "device.json: has no 'profiles'"),
        (b'{"profiles": {"p": {}}}', "'p' needs an 'api-version'"),
        (b'{"profiles": {"p": 3}}', "'p' should be an object"),
        (
            b'{"profiles": {"p": {"api-version": "1.1", "capabilities": ["x"]}}}',
            "no capabilities 'x'",
        ),
        (
            json.dumps(device(Features={"shaderInt64": "no"})).encode(),
            "'shaderInt64' cannot be 'no'",
        ),
    ],
)
def test_a_bad_profile_is_named(tmp_path, content, message):
    if content:
        (tmp_path / "device.json").write_bytes(content)
    with pytest.raises(spvnb.SpirvError, match=message):
        declaring("Shader").supported_by(tmp_path / "device.json")


@given(
    st.data(),
    st.sampled_from([None, 1, "1.2", "test", [], [[]], [{}], [["device", 1]], {}, {"a": 1}]),
)
def test_a_damaged_profile_gives_an_answer_or_an_error(data, junk):
    owner = profile = device(
        "1.1", "VK_KHR_spirv_1_4", SubgroupProperties={"supportedOperations": [VOTE]}
    )
    key = data.draw(st.sampled_from(list(owner)))
    while isinstance(owner[key], dict) and owner[key] and data.draw(st.integers(0, 4)):
        owner = owner[key]
        key = data.draw(st.sampled_from(list(owner)))
    owner[key] = junk
    try:
        assert needs(declaring("Float64"), profile) == "shaderFloat64"
    except spvnb.SpirvError as error:
        assert error.source == "profile"
