"""Templates of DebugPrintf and OpenCL, against the C library and worked examples."""

import ctypes
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spvnb.execution.printf import formatted


@pytest.mark.parametrize(
    ("template", "arguments", "expected"),
    [
        ("at %v3f.", [np.float32([1, 2.5, -3])], "at 1.000000, 2.500000, -3.000000."),
        ("%1.2v2f %v2d", [np.float32([1, 2]), np.int32([3, -4])], "1.00, 2.00 3, -4"),
        ("%d %u", [np.uint32(2**32 - 1), np.int32(-1)], "-1 4294967295"),
        ("%lu %lx", [np.uint64(2**64 - 1), np.int64(-2)], f"{2**64 - 1} fffffffffffffffe"),
        ("0x%ul", [np.uint64(2**61 + 1)], "0x2000000000000001"),
        ("%ulanes", [np.uint32(12)], "12lanes"),
        ("%hhd %hx", [np.int32(200), np.int32(-1)], "-56 ffff"),
        ("%d %d", [np.uint8(200), np.True_], "-56 1"),
        ("100%% %c%5s|%-4.2s|", [np.uint8(65), "abc", "xyz"], "100% A  abc|xy  |"),
        ("%f %E %05f", [np.float32("nan"), np.float32("inf"), np.float32("-inf")], "nan INF  -inf"),
        ("%a %.1A", [np.float32(0.75), np.float32(1.1)], "0x1.8p-1 0X1.2P+0"),
        ("%p", [np.uint64(255)], "0xff"),
    ],
)
def test_worked_examples(template, arguments, expected):
    assert formatted(template, arguments) == expected


def test_opencl_puts_only_a_comma_between_components():
    arguments = [np.float32([1, 2, 3, 4]), np.uint8([0xFA, 0xFB])]
    text = formatted("%2.2v4hlf %#v2hhx", arguments, opencl=True)
    assert text == "1.00,2.00,3.00,4.00 0xfa,0xfb"


@pytest.mark.parametrize(
    ("template", "arguments", "expected"),
    [
        ("%d and %v2f", [np.int32(1)], "1 and %v2f"),
        ("none", [np.int32(1)], "none"),
        ("%d %f %s %d", [np.float32(0.1), np.int32(2), np.int32(3), "four"], "0.1 2 3 four"),
        ("%v4d", [np.int32([1, 2])], "1, 2"),
        ("%q %99999999d %", [np.int32(1)], "%q %99999999d %"),
    ],
)
def test_a_template_that_does_not_fit(template, arguments, expected):
    assert formatted(template, arguments) == expected


@given(st.text("%%%-+ #0.19vhlduxfgacspé", max_size=12))
def test_the_text_around_any_template_stays(template):
    for argument in (np.float32("nan"), np.float16([1, 2]), np.int64(-7), np.True_, "text"):
        text = formatted(f"<{template}>", [argument] * 2)
        assert (text[0], text[-1]) == ("<", ">")


@pytest.mark.skipif(sys.platform != "linux", reason="it calls the C library of Linux")
@settings(max_examples=300)
@given(
    flags=st.text("-+ #0", max_size=3),
    width=st.sampled_from(["", "1", "14"]),
    precision=st.sampled_from(["", ".", ".1", ".5", ".15"]),
    whole=st.integers(-(2**31), 2**31 - 1),
    real=st.floats(width=32, allow_nan=False),
)
def test_agrees_with_the_c_library(flags, width, precision, whole, real):
    text = ctypes.create_string_buffer(200)
    for letters, ours, theirs in [
        ("diouxX", np.int32(whole), ctypes.c_int(whole)),
        ("fFeEgGaA", np.float32(real), ctypes.c_double(real)),
    ]:
        for letter in letters:
            template = f"%{flags}{width}{precision}{letter}"
            ctypes.CDLL(None).snprintf(text, ctypes.c_size_t(200), template.encode(), theirs)
            assert formatted(template, [ours]) == text.value.decode(), template
