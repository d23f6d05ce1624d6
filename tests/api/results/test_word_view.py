"""The word view, of sound modules and of damaged files."""

import contextlib
import gzip
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import spvnb
from spvnb.api.results.word_view import word_view

TEXT = """OpName %1 "abcde"  %1 = OpTypeInt 64 0  %2 = OpConstant %1 0x500000007
%3 = OpFunction %1 None %9  %4 = OpLabel  %5 = OpIAdd %1 %2 %2  OpReturnValue %5  OpFunctionEnd"""
ADD = 25  # the offset of OpIAdd


@pytest.fixture(scope="module")
def module():
    return spvnb.assemble(TEXT)


def fields(view):
    html = "".join(re.findall(r"<code><span title.*?</code>", view._repr_html_()))
    return re.findall(r'<span class="sv-(\w+)"[^>]*>([0-9a-f·]{2,8})</span>', html)


def marked(view):
    marks = re.findall(r"<mark[^>]*>(.*?)</mark>", view._repr_html_())
    return [re.sub("<.*?>", "", mark) for mark in marks]


def test_every_word_is_shown_in_order(module):
    digits = "".join(digits for _, digits in fields(module.word_view()))
    assert digits == "".join(f"{word:08x}" for word in module.words)
    assert module.word_view().error is None


def test_fields_of_a_string_and_a_wide_number(module):
    view = module.word_view()
    characters = [("string", digits) for digits in ("64", "63", "62", "61")]
    name = [("count", "0004"), ("opcode", "0005"), ("type", "00000001"), *characters]
    assert fields(view[0])[5:] == [*name, *[("padding", "00")] * 3, ("string", "65")]
    assert fields(view[2])[-2:] == [("number", "00000007"), ("number", "00000005")]


def test_slices_and_highlights(module):
    view = module.word_view(raw_ids=True).highlight(5, context=0)
    assert str(view).split() == (
        f"{ADD} 00050080 00000001 00000005 00000002 00000002 %5 = OpIAdd %1 %2 %2 <--".split()
    )
    assert 'class="sv-words-marked"' in view._repr_html_()
    assert "Showing 3 of 8" in module.word_view(limit=3)._repr_html_()


@pytest.mark.parametrize("order", ["<u4", ">u4"])
def test_a_fault_inside_a_function(module, order):
    words = module.words.copy()
    words[ADD] &= 0xFFFF
    view = word_view(gzip.compress(words.astype(order).tobytes()))
    assert (view.error.offset, len(view)) == (ADD, 5)
    assert marked(view) == ["00000080"]
    assert "OpLabel" in str(view)
    assert "OpIAdd has a word count of 0" in str(view)


def test_a_file_cut_inside_a_word(module):
    view = word_view(module.to_bytes()[: 4 * ADD + 5])
    assert (len(view), marked(view)) == (5, ["······01"])


def test_a_file_that_is_something_else(tmp_path):
    (tmp_path / "a.spv").write_bytes(b"DXBC" + bytes(40))
    view = word_view(tmp_path / "a.spv")
    assert marked(view) == ["43425844"]
    assert "DirectX" in view.error.cause
    with pytest.raises(spvnb.SpirvError, match=r"b\.spv"):
        word_view(tmp_path / "b.spv")


@given(st.integers(0, 32), st.integers(0, 2**32 - 1) | st.integers(0, 9), st.integers(1, 140))
def test_any_damage_is_shown_with_the_error_that_reading_gives(module, at, value, size):
    words = np.array(module.words)
    words[at] = value
    data = words.tobytes()[:size]
    view = word_view(data)
    with pytest.warns() if view.error else contextlib.nullcontext():
        errors = spvnb.load({"<bytes>": data}).errors
    assert errors["message"].tolist() == ([view.error.cause] if view.error else [])
    assert len(marked(view)) == len(errors)
