"""`definition` and `uses`, and the ways of naming an id."""

import re

import numpy as np
import pytest

import spvnb


@pytest.fixture(scope="module")
def module(examples):
    return examples["teaching/call.frag.spv"]


def test_every_definition_and_use_is_in_the_listing_of_spirv_dis(module, tool):
    listing = tool("spirv-dis", "--raw-id", "--no-header", "-", data=module.to_bytes()).decode()
    lines = re.sub(r'(?s)".*?"', "", listing).splitlines()
    defined = {
        int(m[1]): at for at, line in enumerate(lines) if (m := re.match(r" *%(\d+) =", line))
    }
    assert len(defined) > 30
    for result, position in defined.items():
        assert module.definition(result).position == position
        named = [re.findall(rf"%{result}\b(?! =)", line) for line in lines]
        assert module.uses(result).position.tolist() == [
            n for n, hits in enumerate(named) for _ in hits
        ]


def test_what_a_definition_tells(module):
    point = module.definition("point")
    assert str(point) == "%point = OpVariable %_ptr_Input_v2float Input"
    assert (point.type, point.decorations) == ("ptr<Input, vec2<f32>>", ("Location 0",))
    assert (point.function, point.constant, point.num_uses) == (None, None, 3)
    assert point.text in repr(point)
    assert "Location 0" in point._repr_html_()
    assert module.definition("%uint_1").constant == "1"
    assert module.uses("point").text.iloc[1] == 'OpName %point "point"'
    assert module.uses("point").operand.iloc[-1] == "Base"


def test_ways_to_name_an_id(module):
    square = module.definition("square(f1;")
    for name in ("square", "%square_f1_", square.id, np.uint32(square.id), f"%{square.id}"):
        assert module.definition(name) == square


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("param", "4 ids are named 'param'; choose one of '%param', '%param_0'"),
        ("pointt", "did you mean 'point'"),
        (9999, "nothing defines the id 9999"),
        (-1, "nothing defines"),
    ],
)
def test_a_wrong_name_is_explained(module, name, message):
    with pytest.raises(spvnb.SpirvError, match=f"call.frag.spv: .*{message}"):
        module.uses(name)


def test_storage_classes(module):
    names = ("point", "%param", "%_ptr_Input_v2float", "%float", "%uint_1", "main")
    found = [module.definition(name).storage_class for name in names]
    assert found == ["Input", "Function", "Input", None, None, None]
    chain = module.uses("point").query("opcode == 'OpAccessChain'").result_id.iloc[0]
    assert module.definition(chain).storage_class == "Input"


def test_the_words_of_a_definition(module):
    vector = module.definition("%v2float")
    assert vector.words.dtype == np.uint32
    assert vector.words.tolist() == [4 << 16 | 23, vector.id, module.definition("%float").id, 2]
