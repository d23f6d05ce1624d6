"""The Graphviz that comes with spvnb."""

import json

import pytest

from spvnb.support.errors import SpirvError
from spvnb.views.graphs.engine import bundled


def names(source):
    return [node["name"] for node in json.loads(bundled.lay_out_json(source))["objects"]]


def test_a_failure_does_not_spoil_the_next_graph():
    with pytest.raises(SpirvError, match="could not lay out"):
        bundled.lay_out_json("digraph { a -> ")
    assert names("digraph { a -> b }") == ["a", "b"]


@pytest.mark.parametrize("is_writable", [True, False])
def test_the_compiled_code_is_kept_where_that_is_possible(is_writable, tmp_path, monkeypatch):
    home = tmp_path / "home"
    if not is_writable:
        home.touch()  # no folder can be made below a file
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.delenv("XDG_CACHE_HOME", raising=False)
    bundled._backend.cache_clear()
    assert names("digraph { a }") == ["a"]
    assert any(tmp_path.glob("home/**/modules/*/*")) == is_writable
