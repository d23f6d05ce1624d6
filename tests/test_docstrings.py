"""Shift-Tab is enough: each public thing says what it takes and gives, and its example runs.

An example may use `spvnb` and the file `corpora/game.foz`, and imports whatever else it needs. The
comment `# needs PROGRAM` leaves it out where that program is missing.
"""

import doctest
import inspect
import re
from functools import cached_property

import pytest
from helpers.compilers import need_slang
from helpers.manual import copy_inputs
from helpers.public import public_things
from matplotlib import pyplot
from numpydoc.docscrape import NumpyDocString

import spvnb

THINGS = public_things() | {"spvnb": spvnb}
FUNCTIONS = [
    name
    for name, thing in THINGS.items()
    if inspect.isroutine(thing) and not isinstance(thing, cached_property)
]
STARS = {inspect.Parameter.VAR_POSITIONAL: "*", inspect.Parameter.VAR_KEYWORD: "**"}


def text_of(name):
    return inspect.cleandoc(THINGS[name].__doc__ or "")


def sections_of(name):
    return NumpyDocString(text_of(name))


@pytest.mark.parametrize("name", THINGS)
def test_it_has_a_summary(name):
    assert any(sections_of(name)["Summary"])


@pytest.mark.parametrize("name", FUNCTIONS)
def test_every_parameter_is_described_in_order(name):
    parameters = list(inspect.signature(THINGS[name]).parameters.values())
    is_method = "." in name and parameters and parameters[0].name in ("self", "cls")
    expected = [STARS.get(each.kind, "") + each.name for each in parameters[bool(is_method) :]]
    entries = sections_of(name)["Parameters"]
    assert [part for entry in entries for part in entry.name.split(", ")] == expected
    assert [entry.name for entry in entries if not (entry.type and entry.desc)] == []


@pytest.mark.parametrize("name", FUNCTIONS)
def test_the_result_is_described(name):
    sections = sections_of(name)
    gives = inspect.signature(THINGS[name]).return_annotation not in (None, "None")
    described = [entry for entry in sections["Returns"] + sections["Yields"] if entry.desc]
    assert bool(described) == gives


@pytest.mark.parametrize("name", FUNCTIONS)
def test_it_has_an_example(name):
    assert any(line.startswith(">>> ") for line in sections_of(name)["Examples"])


@pytest.mark.parametrize("name", [name for name in THINGS if ">>> " in text_of(name)])
def test_the_example_runs(name, need, tmp_path, monkeypatch):
    for program in re.findall(r"# needs (\S+)", text_of(name)):
        need_slang() if program == "slangpy" else need(program)
    copy_inputs(tmp_path)
    monkeypatch.chdir(tmp_path)
    example = doctest.DocTestParser().get_doctest(text_of(name), {"spvnb": spvnb}, name, None, 0)
    report = []
    runner = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE | doctest.ELLIPSIS)
    outcome = runner.run(example, out=report.append)
    pyplot.close("all")
    assert outcome.attempted and not outcome.failed, "".join(report)
