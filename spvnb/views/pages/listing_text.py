"""A listing as a terminal shows it: cut short, and with nothing that the terminal obeys."""

from dataclasses import replace

from spvnb.binary.batch import Batch
from spvnb.text.disassembler.lines import Options, disassemble, header_text
from spvnb.text.disassembler.selection import Selection
from spvnb.text.disassembler.tokens import displayable
from spvnb.views.core.html import cut, printable

_TEXT_INSTRUCTIONS, _TEXT_COLUMNS = 60, 200


def listing_bytes(batch: Batch, selection: Selection, options: Options, uniformity: bool) -> bytes:
    """Uncut. Levels of uniformity are comments, so the text still assembles."""
    if not uniformity:
        return disassemble(batch, selection, options)
    from spvnb.views.core.levels import level_notes

    notes = level_notes(batch, selection.positions)
    return disassemble(batch, selection, options, {at: note.text for at, note in notes.items()})


def listing_text(
    batch: Batch, whole: Selection, options: Options, limit: int | None, uniformity: bool
) -> str:
    shown = whole.nearest_to(whole.marked, min(limit or len(whole.positions), _TEXT_INSTRUCTIONS))
    text = listing_bytes(batch, shown, replace(options, header=False), uniformity)
    header = header_text(batch, 0) if options.header and whole.is_whole else ""
    lines = (header + text.decode(errors="surrogateescape")).split("\n")[:-1]
    most = 3 * _TEXT_INSTRUCTIONS  # one string can have thousands of lines
    kept = [cut(printable(displayable(line), "\t"), _TEXT_COLUMNS) for line in lines[:most]]
    if len(shown.positions) < len(whole.positions) or len(lines) > most:
        kept.append(f"; ... cut: print() gives all {len(whole.positions):,} instructions")
    return "\n".join(kept) or "; no instructions"
