"""What precedes and follows an opcode, against pairs counted from the parser of Khronos."""

from collections import Counter

import pytest

import spvnb
from spvnb.grammar import Op


@pytest.mark.parametrize("gap", [0, 3])
def test_both_sides_are_the_pairs_that_khronos_parses(examples, parsed_examples, screen_of, gap):
    screen = screen_of(explorer := examples.explore_markov())
    screen["Opcode"].value, screen["Gap"].value = "OpStore", gap
    name_of = examples._batches[0].grammar.opcode_name
    pairs = [
        (first.first_word & 0xFFFF, second.first_word & 0xFFFF)
        for module in parsed_examples.values()
        for first, second in zip(module, module[gap + 1 :], strict=False)
    ]
    before = Counter(name_of(first) for first, second in pairs if second == Op.Store)
    after = Counter(name_of(second) for first, second in pairs if first == Op.Store)
    for table, expected in ((explorer.before, before), (explorer.after, after)):
        assert dict(table[["opcode", "count"]].values) == expected
        assert table["count"].is_monotonic_decreasing
        assert table["share"].sum() == pytest.approx(1)
        opcode, count = expected.most_common(1)[0]
        assert f"{opcode}: {count:,} in" in screen.html("neighbours")


def test_python_and_bars_move_the_controls(examples, screen_of):
    screen = screen_of(explorer := examples[0].explore_markov("OpLoad", gap=40))
    assert (screen["Opcode"].value, screen["Gap"].value) == ("OpLoad", 40)
    screen.click("neighbours", "OpStore")
    assert explorer.opcode == screen["Opcode"].value == "OpStore"
    explorer.gap = 10**6
    assert explorer.after.empty
    assert "Nothing." in screen.text()


def test_wrong_values_are_refused(examples):
    explorer = examples.explore_markov("OpLoad")
    with pytest.raises(spvnb.SpirvError, match="did you mean 'OpStore'"):
        explorer.opcode = "OpStor"
    with pytest.raises(spvnb.SpirvError, match="gap must be a whole number"):
        explorer.gap = -1
    assert repr(explorer).startswith("<spvnb.MarkovExplorer of OpLoad, gap 0")
