"""The texts of a few constants are those of the whole table."""

import numpy as np

import spvnb
from spvnb.ir.constant_table import constant_texts, constant_texts_at


def test_a_few_constants_are_spelt_as_among_all(examples):
    nest = "".join(f"%{n + 1} = OpConstantComposite %1 %{n}\n" for n in range(2, 14))
    circle = "%20 = OpConstantComposite %1 %21 %2 %21 = OpConstantComposite %1 %20 %99"
    deep = spvnb.assemble(f"%1 = OpTypeFloat 32 %2 = OpConstant %1 0.5 {nest} {circle}")
    assert constant_texts_at(deep._batch, np.array([3, 0, -1])).to_pylist() == [
        "((0.5))",
        None,
        None,
    ]
    for batch in (deep._batch, examples["glsl-opt/pbr.frag.spv"]._batch):
        for row, text in enumerate(constant_texts(batch).at(slice(None)).to_pylist()):
            assert constant_texts_at(batch, np.array([row])).to_pylist() == [text]
