"""What the `save` of a corpus or a scan does with a `format`, or a name that promises one."""

from collections.abc import Callable

from spvnb.support import formats
from spvnb.support.files import StrPath
from spvnb.views.core.saving import page_of


def save(
    path: StrPath, format: str | None, store: Callable[[], None], card: Callable[[], str]
) -> None:
    if format is not None:
        formats.save(path, format, {"html": lambda: page_of("Corpus", card())}, "the card")
        return
    store()
    if formats.named_by(path) != "parquet":  # A folder of Parquet files is often named so.
        advice = "write() gives .spv files, export() tables, and plot pictures"
        formats.warn_of_suffix(path, "a saved corpus, which is a folder", ["html"], advice)
