"""One instruction taken apart, the sections of a module, and source beside instructions."""

import numpy as np
import pytest
from browser import chromium, show
from handmade import binary, in_function, op
from hypothesis import given, settings
from hypothesis import strategies as st

import spvnb
from spvnb.support.errors import SpirvError

pytestmark = pytest.mark.filterwarnings("ignore::spvnb.SpirvWarning")

EVERY_SECTION = """
OpCapability Shader
OpCapability Linkage
OpExtension "SPV_KHR_non_semantic_info"
%1 = OpExtInstImport "NonSemantic.Notes"
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %20 "main"
OpExecutionMode %20 LocalSize 1 1 1
%2 = OpString "a.comp"
OpSource GLSL 450 %2 "<b>one</b>
two"
OpName %20 "main"
OpModuleProcessed "by hand"
OpDecorate %10 LinkageAttributes "f" Import
%3 = OpTypeVoid
%4 = OpTypeFunction %3
%5 = OpTypeInt 32 0
%6 = OpConstant %5 2
%7 = OpConstant %5 264
%8 = OpExtInst %3 %1 1
%10 = OpFunction %3 None %4
OpFunctionEnd
OpLine %2 1 0
%20 = OpFunction %3 None %4
%21 = OpLabel
OpBranch %22
%22 = OpLabel
OpLine %2 2 0
OpControlBarrier %6 %6 %7
OpReturn
OpFunctionEnd
%9 = OpExtInst %3 %1 1
"""


@pytest.fixture(scope="module")
def module(also_validate):
    data = spvnb.assemble(EVERY_SECTION).to_bytes()
    also_validate(data)
    return spvnb.read(data)


def test_operands_of_an_instruction(module):
    found = module.explain("OpControlBarrier")
    assert (found.position, found.section) == (26, "function definitions")
    assert found.words.tolist() == [4 << 16 | 224, 6, 6, 7]
    table = found.operands
    assert table["name"].tolist() == ["Execution", "Memory", "Semantics"]
    assert table["defined_at"].tolist() == [15, 15, 16]
    assert table["meaning"][0] == "constant 2 of type u32, which means Workgroup"
    assert table["meaning"][2].endswith("AcquireRelease | WorkgroupMemory")
    assert found.about.name == "OpControlBarrier"


def test_ways_to_choose_an_instruction(module):
    assert [module.explain(key).position for key in ("main", "%20", 20, -1)] == [21, 21, 20, 29]
    for key, message in (30, "no position 30"), ("OpPhi", "no OpPhi"), ("mian", "mean 'main'"):
        with pytest.raises(SpirvError, match=message):
            module.explain(key)


def test_the_operands_words_make_up_each_instruction(examples):
    module = examples["teaching/access_chain.vert.spv"]
    words = [f"{word:08x}" for word in module.words[:5]]
    for position in range(len(module.instructions)):
        found = module.explain(position)
        words += [f"{found.words[0]:08x}", *found.operands["words"]]
    assert bytes.fromhex(" ".join(words)) == module.words.astype(">u4").tobytes()


def test_no_operands_give_the_same_columns(module):
    empty, full = (module.explain(name).operands for name in ("OpReturn", "OpName"))
    assert empty.empty
    assert empty.dtypes.map(str).equals(full.dtypes.map(str))


def test_unknown_opcode_and_undefined_id():
    module = spvnb.read(in_function(op(60000, 1, 2), op("Store", 77, 4), op("Return")))
    assert module.explain(4).about is None
    assert module.explain(5).operands["meaning"].tolist() == ["nothing defines this id", "block"]
    assert len(module.layout().misplaced) == 0


def test_every_section(module):
    layout = module.layout()
    table = layout.table.set_index("section")
    assert table["num_instructions"].tolist() == [0, 2, 1, 1, 1, 1, 1, 2, 1, 1, 1, 6, 2, 10]
    assert table["num_words"].sum() == len(module.words)
    assert table["offset"].tolist() == [0, *table["num_words"].cumsum()[:-1]]
    assert len(layout.misplaced) == 0
    assert layout["function declarations"].positions.tolist() == [18, 19]
    assert "Version: 1.6" in str(layout["header"])
    with pytest.raises(SpirvError, match="did you mean 'annotations'"):
        layout["annotation"]


def test_valid_modules_are_in_order(examples):
    assert [each.name for each in examples if len(each.layout().misplaced)] == []


def test_several_lines_between_functions_are_in_order(also_validate):
    function = "%{0} = OpFunction %void None %type %{0}0 = OpLabel OpReturn OpFunctionEnd"
    module = spvnb.assemble(f"""OpCapability Shader OpCapability Linkage
        OpMemoryModel Logical GLSL450 %file = OpString "x"
        %void = OpTypeVoid %type = OpTypeFunction %void
        OpLine %file 1 0 OpLine %file 2 0 {function.format("f")}
        OpNoLine OpLine %file 3 0 {function.format("g")}""")
    also_validate(module.to_bytes())
    assert len(module.layout().misplaced) == 0
    assert module.layout()["globals"].positions.tolist() == [4, 5]


def test_an_instruction_out_of_order_is_named():
    layout = spvnb.read(binary(op("TypeVoid", 1), op("Name", 1, "v"), op("TypeBool", 2))).layout()
    assert layout.misplaced.tolist() == [1]
    assert "OpName at position 1 belongs in 'debug names'" in repr(layout)


def test_source_lines_and_their_instructions(module):
    table = module.source_view().table
    assert table["position"].tolist() == [21, 22, 23, 24, 26, 27, 28]
    assert table["line"].tolist() == [1, 1, 1, 2, 2, 2, 2]
    assert table.query("inferred")["opcode"].tolist() == ["OpLabel", "OpFunctionEnd"]
    html = module.source_view()._repr_html_()
    assert "&lt;b&gt;one" in html and "<b>one" not in html


def test_teaching_examples_show_all_their_code(examples):
    for module in examples.select(examples.modules["folder"] == "teaching"):
        code = module.instructions.query("function.notna() and opclass != 'Debug'")
        assert set(code["position"]) <= set(module.source_view().table["position"])
    table = examples["teaching/for.frag.spv"].source_view().table.set_index("opcode")
    assert table.loc["OpFAdd", "text"].strip() == "sum += float(i);"


def test_one_function_and_the_limit(examples):
    module = examples["teaching/call.frag.spv"]
    shown = repr(module.source_view("square"))
    assert "x * x" in shown and "main" not in shown
    assert "Showing 5 of" in module.source_view(limit=5)._repr_html_()


def test_a_module_without_lines_says_what_to_do():
    with pytest.raises(SpirvError, match="debug information"):
        spvnb.read(in_function(op("Return"))).source_view()


@settings(max_examples=20)
@given(st.data())
def test_damaged_modules_give_an_answer_or_a_clear_error(module, data):
    words = module.words.copy()
    for place in data.draw(st.lists(st.integers(5, len(words) - 1), min_size=1, max_size=4)):
        words[place] = words[place] & 0xFFFF0000 | data.draw(st.integers(0, 70))
    try:
        damaged = spvnb.read(words.tobytes())
        views = [damaged.layout(), *map(damaged.explain, range(0, len(damaged.instructions), 3))]
        views.append(damaged.source_view())
    except SpirvError:
        return
    assert views[0].table["num_words"].sum() == len(words)
    assert np.all([repr(view) and view._repr_html_() for view in views])


def test_operands_are_named_in_words_and_a_variable_says_what_it_holds(examples):
    module = examples["teaching/for.frag.spv"]
    table = module.explain("sum").operands
    assert table["name"].tolist() == ["Result Type", "Result", "Storage Class"]
    assert table["kind"][2] == "StorageClass"
    assert table["meaning"][1] == "new variable in Function storage, holding f32; used 4 times"
    assert module.explain("OpEntryPoint").operands["name"][0] == "Execution Model"


def test_a_listing_names_sections_as_the_layout_does(module):
    layout = module.layout()
    for section in layout.table["section"][1:-2]:
        assert f"<summary>{section.capitalize()} <small>" in layout[section]._repr_html_()
    assert "Debug sources, debug names, debug processes" in module.disassemble()._repr_html_()


def test_instructions_wrap_in_a_narrow_source_view(examples, need):
    html = examples["teaching/access_chain.vert.spv"].source_view()._repr_html_()
    with chromium(need("chromium")) as browser:
        box = show(browser, html, width=800).locator(".sv-scroll")
        assert box.evaluate("e => e.scrollWidth - e.clientWidth") == 0
