"""docs/columns.md names every column of each table, and none that the table lacks.

A section's paragraph "From `...`" gives the expressions that make its table.
"""

import contextlib
import re

import pytest
from helpers.manual import ROOT, examples_in

from spvnb.api.tables import table_names

PAGE = ROOT / "docs/columns.md"
SECTIONS = dict(re.findall(r"^### ([^\n]+)\n(.*?)(?=^#|\Z)", PAGE.read_text("utf-8"), re.S | re.M))
KEYS = SECTIONS.pop("Keys of each statistic")


def quoted(text):
    return re.findall(r"`([^`]+)`", text)


def rows_of(section):
    """The cells of each row that starts with a name."""
    return [line.split("|")[1:] for line in section.splitlines() if line.startswith("| `")]


def expressions_of(section):
    return quoted(re.search(r"^From .*", section, re.M)[0])


@pytest.fixture(scope="module")
def names():
    names = {}
    with contextlib.chdir(ROOT):
        for example in examples_in(PAGE):
            exec(example.code, names)
    return names


@pytest.mark.parametrize("heading", SECTIONS)
def test_a_section_lists_the_columns_of_its_table(heading, names, need):
    section = SECTIONS[heading]
    for program in re.findall(r"<!-- needs (\S+) -->", section):
        need(program)
    tables = [eval(expression, names) for expression in expressions_of(section)]
    real = {name for table in tables for name in [*table.index.names, *table.columns]} - {None}
    assert sorted(name for row in rows_of(section) for name in quoted(row[0])) == sorted(real)


def test_every_table_has_a_section():
    shown = {each for section in SECTIONS.values() for each in expressions_of(section)}
    assert [name for name in table_names() if not {f"corpus.{name}", f"cache.{name}"} & shown] == []


def test_every_statistic_has_its_keys(names):
    stats, shared = names["corpus"].stats, {"count", "share", "modules", "module_share"}
    real = {
        name: [column for column in getattr(stats, name)() if column not in shared]
        for name in dir(stats)
        if not name.startswith("_") and name != "save"
    }
    assert {quoted(row[0])[0]: quoted(row[1]) for row in rows_of(KEYS)} == real
