"""`spvnb.diff`: what really changed between two modules."""

from functools import cached_property

import pandas as pd

from spvnb.api.corpus import Corpus
from spvnb.api.module import Module
from spvnb.api.opening import read
from spvnb.diff.diff_tables import changes_frame, ids_frame
from spvnb.diff.difference import Differences
from spvnb.diff.interface import interface_frame
from spvnb.io.sources import Source
from spvnb.support import formats
from spvnb.support.arguments import check_count
from spvnb.support.errors import SpirvError
from spvnb.support.files import StrPath
from spvnb.support.pandas_compat import lazy_copy
from spvnb.views.core.saving import Savable, page_of
from spvnb.views.core.text_tables import csv_pieces, json_pieces
from spvnb.views.graphs.engine import text_picture
from spvnb.views.pages import diff as view

_REPR_LINES = 40
_ADVICE = "See .changes, or .save('diff.html')."
_LINE_KINDS = {"-": "number", "+": "string", "<": "result", ">": "result", "@": "comment"}
"""By a unified line's first character, the kind of token whose colour it has in a picture."""


class Diff(Savable):
    """The differences between two modules, from `spvnb.diff`.

    Its length is their number, so it is false if there are none. `str()` gives unified text.

    Examples
    --------
    >>> corpus = spvnb.examples()
    >>> diff = spvnb.diff(corpus["teaching/if.frag.spv"], corpus["teaching-opt/if.frag.spv"])
    >>> len(diff)
    4
    """

    def __init__(
        self,
        before: Module,
        after: Module,
        debug: bool,
        context: int,
        max_lines: int | None,
        raw_ids: bool,
    ) -> None:
        self._modules = before, after
        self._debug, self._raw_ids = debug, raw_ids
        self._context, self._max_lines = context, max_lines
        self._differences = Differences(before._batch, after._batch, debug=debug)

    @property
    def before(self) -> Module:
        """The first module."""
        return self._modules[0]

    @property
    def after(self) -> Module:
        """The second module."""
        return self._modules[1]

    @property
    def counts(self) -> dict[str, int]:
        """How many instructions are `same`, `changed`, `added`, `removed` and `moved`.

        Examples
        --------
        >>> corpus = spvnb.examples()
        >>> diff = spvnb.diff(corpus["teaching/if.frag.spv"], corpus["teaching-opt/if.frag.spv"])
        >>> diff.counts
        {'same': 45, 'changed': 2, 'added': 0, 'removed': 2, 'moved': 0}
        """
        return self._differences.counts()

    def __len__(self) -> int:
        return sum(count for verdict, count in self.counts.items() if verdict != "same")

    @property
    def changes(self) -> pd.DataFrame:
        """One row per instruction that was changed, added, removed or moved, in listing order.

        Examples
        --------
        >>> module = spvnb.examples()["teaching/spec_constants.comp.spv"]
        >>> diff = spvnb.diff(module, module.set_spec_defaults({"COUNT": 8}))
        >>> diff.changes[["change", "before", "after"]]
            change                          before                           after
        0  changed  %COUNT = OpSpecConstant %int 4  %COUNT = OpSpecConstant %int 8
        """
        return lazy_copy(self._changes)

    @property
    def interface(self) -> pd.DataFrame:
        """One row per change that an application would notice.

        That is a change to an entry point, resource, member, specialization constant, capability or
        extension.

        Raises
        ------
        SpirvError
            If a module cannot be reflected.

        Examples
        --------
        >>> module = spvnb.examples()["teaching/spec_constants.comp.spv"]
        >>> diff = spvnb.diff(module, module.set_spec_defaults({"COUNT": 8}))
        >>> diff.interface[["kind", "name", "property", "before", "after"]]
                    kind   name property before after
        0  spec_constant  COUNT  default      4     8
        """
        return lazy_copy(self._interface)

    @property
    def ids(self) -> pd.DataFrame:
        """Which id became which: `before_id` and `after_id`, one null if it has no partner."""
        return ids_frame(self._differences)

    def save(self, path: StrPath, *, format: str | None = None) -> None:
        """Write the whole diff: side by side if the name ends in `.html`, else as unified text.

        Parameters
        ----------
        path : str or os.PathLike
            The file. Another suffix that promises a format, such as `.png`, gets the text and a
            warning.
        format : {"txt", "html", "csv", "json", "svg", "png", "pdf"}, optional
            Overrules the suffix. "csv" and "json" write `changes`, and the last three a picture of
            the text.

        Examples
        --------
        >>> corpus = spvnb.examples()
        >>> diff = spvnb.diff(corpus["teaching/if.frag.spv"], corpus["teaching-opt/if.frag.spv"])
        >>> diff.save("if.html")
        >>> diff.save("changes.csv", format="csv")
        """
        advice = "changes is a DataFrame, and before and after are modules"
        super().save(path, format=format or formats.page_or_text(path, self._writers(), advice))

    def _writers(self) -> formats.Writers:
        title = f"{self.before.name} → {self.after.name}"
        return {
            "txt": self.__str__,
            "html": lambda: page_of(title, self._html(None)),
            "csv": lambda: "".join(csv_pieces([self._changes])),
            "json": lambda: "".join(json_pieces([self._changes])),
            **text_picture.writers(self._code),
        }

    def _code(self) -> text_picture.Code:
        lines = [[(line, _LINE_KINDS.get(line[:1], ""))] for line in str(self).split("\n")[:-1]]
        return text_picture.Code(view.summary(self.counts), lines)

    @cached_property
    def _changes(self) -> pd.DataFrame:
        return changes_frame(self._differences, self._raw_ids)

    @cached_property
    def _interface(self) -> pd.DataFrame:
        return interface_frame(self._differences)

    def _excerpt(self, limit: int | None) -> view.Excerpt:
        return view.excerpt(self._differences, self._context, limit, self._raw_ids)

    def _html(self, limit: int | None, advice: str = _ADVICE) -> str:
        interface: pd.DataFrame | str
        try:
            interface = self._interface
        except SpirvError as error:
            interface = str(error)
        return view.diff_html(
            self._differences, self._excerpt(limit), interface, self._debug, advice
        )

    def __str__(self) -> str:
        lines = view.unified_lines(self._differences, self._excerpt(None), whole=True)
        return "".join(f"{line}\n" for line in lines) if self else ""

    def __repr__(self) -> str:
        lines = view.unified_lines(self._differences, self._excerpt(_REPR_LINES), whole=False)
        return "\n".join([f"<Diff: {view.summary(self.counts)}>", *(lines if self else ())])

    def _repr_html_(self) -> str:
        return self._html(self._max_lines)


def diff(
    before: Module | Source,
    after: Module | Source,
    *,
    debug: bool = True,
    context: int = 3,
    max_lines: int | None = 200,
    raw_ids: bool = False,
) -> Diff:
    """Find the instructions that differ between two modules.

    Ids do not count, nor does the order of declarations and functions, nor the header's generator.

    Parameters
    ----------
    before, after : Module, or anything that `spvnb.read` takes
        The two modules.
    debug : bool, default True
        Whether debug information counts. False ignores names, source text, lines and the like.
    context : int, default 3
        How many equal lines are shown around each change.
    max_lines : int or None, default 200
        The most lines that a notebook shows, or None for all.
    raw_ids : bool, default False
        Show ids as numbers, in place of names.

    Returns
    -------
    Diff
        End a cell with it to see the two side by side, or print it for unified text. It is false if
        nothing differs.

    See Also
    --------
    compare : Totals over two corpora.

    Examples
    --------
    >>> module = spvnb.examples()["teaching/spec_constants.comp.spv"]
    >>> print(spvnb.diff(module, module.set_spec_defaults({"COUNT": 8}), context=1))
    --- teaching/spec_constants.comp.spv
    +++ teaching/spec_constants.comp.spv
    @@ -42 +42 @@
     %_ptr_Input_uint = OpTypePointer Input %uint
    -%COUNT = OpSpecConstant %int 4
    +%COUNT = OpSpecConstant %int 8
     %int_2 = OpConstant %int 2
    <BLANKLINE>
    >>> bool(spvnb.diff(module, module.remap(spvnb.Remap.MAP_ALL)))
    False
    """
    check_count("context", context, 0)
    if max_lines is not None:
        check_count("max_lines", max_lines, 0)
    if isinstance(before, Corpus) or isinstance(after, Corpus):
        raise SpirvError("a diff is of two modules, not a Corpus; see spvnb.compare")
    first, second = (each if isinstance(each, Module) else read(each) for each in (before, after))
    return Diff(first, second, debug, context, max_lines, raw_ids)
