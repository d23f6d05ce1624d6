"""`spvnb.explain` finds every name of the grammar, and says true things about it."""

import pickle
import re
import tomllib
from importlib import resources

import pytest

import spvnb
from spvnb.grammar import grammar_at, terms

CORE = "https://registry.khronos.org/SPIR-V/specs/unified1/SPIRV.html"
REGISTRY = "https://github.khronos.org/SPIRV-Registry"


@pytest.mark.parametrize("name", ["OpPhi", "Phi", "opphi", " PHI ", "op_phi", "Opcode.Phi", 245])
def test_ways_to_name_an_opcode(name):
    found = spvnb.explain(name)
    assert (found.name, found.kind, found.value, found.version) == ("OpPhi", "Opcode", 245, "1.0")
    assert found.operands["quantity"].tolist() == ["one", "one", "any number"]


def test_an_alias_leads_to_the_promoted_name_and_its_requirements():
    found = spvnb.explain("OpSDotKHR")
    assert (found.name, found.version, found.capabilities) == ("OpSDot", "1.6", ("DotProduct",))
    assert found.extensions == ("SPV_KHR_integer_dot_product",)
    assert spvnb.explain("BufferBlock").last_version == "1.3"
    assert spvnb.explain("gl_GlobalInvocationID").value == 28


def test_a_shared_name_shows_each_meaning():
    found = spvnb.explain("Uniform")
    assert [(m.kind, m.value) for m in found.meanings] == [("StorageClass", 2), ("Decoration", 26)]
    for text in repr(found), found._repr_html_():
        assert "storage class 2" in text and "decoration 26" in text
    assert "decoration 26" not in repr(found.meanings[0])
    assert [m.name for m in spvnb.explain("Function").meanings] == ["Function", "OpFunction"]
    assert [m.kind for m in spvnb.explain("sqrt").meanings] == ["OpenCL.std", "GLSL.std.450"]


@pytest.mark.parametrize(
    ("arguments", "kind", "value"),
    [
        (("Uniform", "decoration"), "Decoration", 26),
        (("Uniform", "storage class"), "StorageClass", 2),
        (("storage class Uniform",), "StorageClass", 2),
        (("Decoration.Uniform",), "Decoration", 26),
        (("Position", "built-in"), "BuiltIn", 0),
        (("Shader", "capability"), "Capability", 1),
        (("Dot", "opcode"), "Opcode", 148),
        (("GLSL.std.450.Sqrt",), "GLSL.std.450", 31),
        (("FMix", "extended instruction"), "GLSL.std.450", 46),
        ((12, "StorageClass"), "StorageClass", 12),
    ],
)
def test_narrowing(arguments, kind, value):
    assert [(m.kind, m.value) for m in spvnb.explain(*arguments).meanings] == [(kind, value)]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("OpAcessChain",), "did you mean 'OpAccessChain'"),
        (("fragcord",), "did you mean 'FragCoord'"),
        (("Uniform", "storage clas"), "did you mean 'StorageClass'"),
        (("Uniform", "built-in"), "but of StorageClass, Decoration"),
        (("",), "nothing in the grammar is named ''$"),
        ((65000,), "has the number 65000"),
    ],
)
def test_unknown_names(arguments, message):
    with pytest.raises(spvnb.SpirvError, match=message):
        spvnb.explain(*arguments)


@pytest.mark.parametrize(
    ("name", "url"),
    [
        ("OpPhi", f"{CORE}#OpPhi"),
        ("Private", f"{CORE}#Storage_Class"),
        ("FragCoord", f"{CORE}#BuiltIn"),
        ("Scope.Subgroup", f"{CORE}#Scope_-id-"),
        ("NotNaN", f"{CORE}#FP_Fast_Math_Mode"),
        ("ComponentType", f"{CORE}#Cooperative_Vector_Matrix_Component_Type"),
        ("FPEncoding", f"{CORE}#FP_Encoding"),
        ("CooperativeMatrixReduce", f"{CORE}#Cooperative_Matrix_Reduce_Mode"),
        ("QuantizationModes", f"{CORE}#Quantization_Mode"),
        ("RayQueryCommittedIntersectionType", f"{CORE}#Ray_Query_Committed_Type"),
        ("OpAsmINTEL", CORE),
        ("OpTraceRayKHR", f"{REGISTRY}/extensions/KHR/SPV_KHR_ray_tracing.html"),
        ("OpEmitMeshTasksEXT", f"{REGISTRY}/extensions/EXT/SPV_EXT_mesh_shader.html"),
        ("SPV_AMDX_shader_enqueue", f"{REGISTRY}/extensions/AMD/SPV_AMDX_shader_enqueue.html"),
        ("DebugLine", f"{REGISTRY}/nonsemantic/NonSemantic.Shader.DebugInfo.html#DebugLine"),
    ],
)
def test_links(name, url):
    assert spvnb.explain(name).url == url


def test_members():
    assert "OpRayQueryProceedKHR" in spvnb.explain("RayQueryKHR").members["name"].tolist()
    assert "RayQueryKHR" in spvnb.explain("SPV_KHR_ray_query").members["name"].tolist()
    assert spvnb.explain("StorageClass").members["name"][1] == "Input"
    assert spvnb.explain("OpPhi").members.empty


def test_every_name_and_alias_is_found():
    grammar = grammar_at(None)
    for term in terms.all_terms(grammar):
        for name in term.spec.name, *term.spec.aliases:
            assert term in terms.find_terms(grammar, name)


def test_what_the_examples_use_has_a_sentence(examples):
    opcodes = examples.stats.opcodes()["opcode"].tolist()
    assert len(opcodes) > 100
    assert [name for name in opcodes if not spvnb.explain(name).summary] == []
    kinds = ["StorageClass", "Decoration", "BuiltIn", "ExecutionModel"]
    used = examples.stats.enums().query("kind in @kinds", local_dict={"kinds": kinds})
    pairs = zip(used["kind"], used["value"], strict=True)
    assert [pair for pair in pairs if not terms.sentence(*pair)] == []


def test_sentences_speak_only_of_real_names():
    text = resources.files("spvnb.grammar").joinpath("sentences.toml").read_text(encoding="utf-8")
    grammar = grammar_at(None)
    shown = {terms.sentence(kind, spec.name) for kind, spec in terms.all_terms(grammar)}
    for table in tomllib.loads(text).values():
        for sentence in table.values():
            assert sentence in shown
            assert sentence.count("`") % 2 == 0
            assert set(re.findall(r"`(Op\w+)`", sentence)) <= set(grammar.core.by_name)


@pytest.mark.parametrize(
    "name", "OpPhi PushConstant Lod FMix Int64 Binding SPV_KHR_ray_query GLSL.std.450".split()
)
def test_the_example_is_a_real_use(name, tool):
    found = spvnb.explain(name)
    listing = tool("spirv-dis", "--no-indent", "-", data=found.example.module.to_bytes()).decode()
    assert found.example.text in listing.splitlines()
    assert name in found.example.text
    assert found.example.module.name in found._repr_html_()


def test_an_enumerant_given_through_a_constant_has_an_example():
    example = spvnb.explain("Workgroup", "scope").example
    assert "which means Workgroup" in repr(example.module.explain(example.position))


def test_a_rare_name_is_explained_without_sentence_or_example():
    found = spvnb.explain("OpReservedReadPipe")
    assert (found.summary, found.example) == (None, None)
    assert "Pipes" in repr(found) and "Pipes" in found._repr_html_()
    assert pickle.loads(pickle.dumps(found)) == found


@pytest.mark.parametrize(
    ("name", "kind", "enabled", "said"),
    [
        ("shaderFloat16", "VulkanFeature", "Float16", "VkPhysicalDeviceVulkan12Features"),
        ("subgroupSupportedOperations", "VulkanProperty", "GroupNonUniformVote", "VOTE_BIT"),
        ("vk_khr_ray_query", "VulkanExtension", "SPV_KHR_ray_query", "(with rayQuery)"),
    ],
)
def test_a_part_of_vulkan_says_what_it_enables(name, kind, enabled, said):
    about = spvnb.explain(name)
    assert about.kind == kind
    assert enabled in set(about.members.name) & set(about.vulkan.name)
    assert said in " ".join(repr(about).split())
    assert said in about._repr_html_()
    assert about.example.text.split()[-1].strip('"') in set(about.members.name)


def test_a_capability_says_how_vulkan_enables_it():
    assert "In Vulkan: shaderFloat64" in repr(spvnb.explain("Float64"))
    assert spvnb.explain("Int8").vulkan.feature.tolist() == ["shaderInt8"] * 2
    assert "In Vulkan: not allowed" in repr(spvnb.explain("Addresses"))
    assert spvnb.explain("Addresses").vulkan.empty
    assert "Vulkan" not in repr(spvnb.explain("OpPhi"))


def test_a_name_of_spirv_comes_before_vulkans():
    kinds = [meaning.kind for meaning in spvnb.explain("multiview").meanings]
    assert kinds == ["Capability", "VulkanFeature"]
    assert spvnb.explain("multiview", "vulkan feature").kind == "VulkanFeature"
