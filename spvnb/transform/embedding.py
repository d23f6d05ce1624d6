"""Mends what a compiler recorded of its source: its scratch folder goes, and texts come in."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from spvnb.binary.batch import Batch
from spvnb.binary.literals import decode_text, string_words
from spvnb.grammar import Op, enumerant
from spvnb.ir.index import module_index
from spvnb.transform.rewrite import Rewrite, encode

_PIECE = 65_000  # So many characters fit in one instruction, even with four bytes to each.


def without_folder(batch: Batch, folder: str) -> Batch:
    """The module with "." for `folder`, and only the name of each file in it.

    Non-semantic debug information records the working folder, and no flag prevents it.
    """
    rewrite = Rewrite(batch)
    for each in module_index(batch).all_of(Op.String):
        if Path(folder) in (path := Path(each.string(2)), path.parent):
            name = string_words(str(path.relative_to(folder)))
            rewrite.replace(each.position, [encode(Op.String, each.words[1], *name)])
    return rewrite.batch() if rewrite.dropped.any() else batch


def with_sources(batch: Batch, texts: Mapping[str, bytes]) -> Batch:
    """The module with an `OpSource` for each of these files that it names, in place of its own."""
    if not texts:
        return batch
    index, by_path = module_index(batch), {Path(name): text for name, text in texts.items()}
    strings, sources = index.all_of(Op.String), index.all_of(Op.Source)
    ids = {path: each.words[1] for each in strings if (path := Path(each.string(2))) in by_path}
    if not ids:
        return batch
    language = sources[0].words[1:3] if sources else [enumerant("SourceLanguage", "Unknown"), 0]
    rewrite = Rewrite(batch)
    rewrite.drop([each.position for each in sources])
    for path, file in ids.items():
        instructions = _source([*language, file], decode_text(by_path[path]))
        rewrite.insert(strings[-1].position + 1, instructions)
    return rewrite.batch()


def _source(operands: list[int], text: str) -> Iterator[list[int]]:
    text = text.removeprefix("\ufeff").replace("\0", "\ufffd")
    yield encode(Op.Source, *operands, *string_words(text[:_PIECE]))
    for start in range(_PIECE, len(text), _PIECE):
        yield encode(Op.SourceContinued, *string_words(text[start : start + _PIECE]))
