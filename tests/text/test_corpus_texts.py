"""`corpus.disassemble()` against spirv-dis, and against each module's own text."""

import pandas as pd
import pytest

import spvnb
from spvnb.support.pandas_compat import STR

# Each leaves something behind that must not reach its neighbours in the batch.
NEIGHBOURS = {
    "a number as a name": 'OpName %1 "2" %1 = OpTypeVoid %2 = OpTypeSampler',
    "b the same number unnamed": "%1 = OpTypeVoid %2 = OpTypeSampler",
    "c a name for nothing": 'OpName %9 "void" %1 = OpTypeVoid',
    "d the same id undefined": "%1 = OpTypeVoid %2 = OpUndef %9",
    "e unknown words": "%1 = OpTypeVoid %2 = OpTypeBool OpUnknown(60000, 2) 1",
    "f no instructions": "; SPIR-V",
    "g a pinned number as a name": 'OpName %1 "2" %1 = OpTypeVoid OpUnknown(60000, 2) 2',
    "h not UTF-8": '%1 = OpString "caf\udce9\n" %2 = OpTypeBool',
}


@pytest.mark.parametrize(
    ("flags", "options"),
    [
        ("", {}),
        ("--raw-id --no-header", {"raw_ids": True, "header": False}),
        ("--no-indent --offsets", {"indent": False, "offsets": True}),
        ("--nested-indent --offsets", {"nested": True, "offsets": True}),
    ],
)
def test_the_examples_print_as_spirv_dis_prints_them(examples, tool, flags, options):
    texts = examples.disassemble(**options)
    assert texts.index.equals(examples.modules.index)
    for module in list(examples)[:: 3 if flags else 1]:
        want = tool("spirv-dis", *flags.split(), "-", data=module.to_bytes())
        assert texts[module.name] == want.decode(), module.name


@pytest.mark.parametrize(
    "options", [{"debug": False}, {"indent": False}, {"source": True, "inline_constants": True}]
)
def test_a_text_is_that_of_the_module(examples, options):
    some = examples.select(examples.modules.index[::5])
    want = [str(module.disassemble(**options)) for module in some]
    assert some.disassemble(**options).tolist() == want


def test_each_module_of_a_batch_has_its_own_names():
    sources = {name: text.encode(errors="surrogateescape") for name, text in NEIGHBOURS.items()}
    corpus = spvnb.load({name: spvnb.assemble(text).to_bytes() for name, text in sources.items()})
    assert len(corpus._batches) == 1
    note = "  ; note: ID bound may be incorrect after reassembly"
    assert corpus.disassemble(header=False, indent=False).tolist() == [
        'OpName %2 "2"\n%2 = OpTypeVoid\n%2_0 = OpTypeSampler\n',
        "%void = OpTypeVoid\n%2 = OpTypeSampler\n",
        'OpName %void "void"\n%void_0 = OpTypeVoid\n',
        "%void = OpTypeVoid\n%2 = OpUndef %9\n",
        f"%1 = OpTypeVoid\n%bool = OpTypeBool\nOpUnknown(60000, 2) 1{note}\n",
        "",
        f'OpName %1 "2"\n%1 = OpTypeVoid\nOpUnknown(60000, 2) 2{note}\n',
        '%1 = OpString "caf\ufffd\n"\n%bool = OpTypeBool\n',
    ]


def test_a_text_may_be_far_longer_than_its_module():
    name = "n" * 4000
    names = "".join(f'OpName %{number} "{name}"\n' for number in range(1, 9))
    module = spvnb.assemble(names + "%9 = OpTypeStruct" + " %1 %8" * 50)
    (text,) = spvnb.concat([module]).disassemble()
    assert text.split()[-100:] == [f"%{name}", f"%{name}_6"] * 50


@pytest.mark.parametrize("options", [{}, {"offsets": True}])
def test_an_empty_corpus_has_no_texts(examples, options):
    texts = examples.select([]).disassemble(**options)
    want = pd.Series([], pd.Index([], dtype=STR, name="module"), dtype=STR, name="text")
    pd.testing.assert_series_equal(texts, want)
