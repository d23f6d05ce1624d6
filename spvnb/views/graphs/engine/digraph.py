"""What `Graph.dot` gives. It has a file of its own because graphviz is slow to import."""

from typing import Any

import graphviz

from spvnb.support.toolchain import install_advice


class Digraph(graphviz.Digraph):  # type: ignore[misc]
    """A `graphviz.Digraph` that, in a notebook with no Graphviz, says so in one line."""

    def _repr_mimebundle_(self, *arguments: Any, **options: Any) -> Any:
        try:
            return super()._repr_mimebundle_(*arguments, **options)
        except graphviz.ExecutableNotFound:
            advice = "Without it, show the graph itself, or print its .dot.source"
            return {"text/plain": f"dot was not found on PATH{install_advice('dot')}. {advice}."}
