"""A listing as the coloured lines of a picture."""

from spvnb.binary.batch import Batch
from spvnb.text.disassembler.lines import Options
from spvnb.text.disassembler.selection import Selection
from spvnb.views.core.levels import level_notes
from spvnb.views.graphs.engine import Line
from spvnb.views.graphs.engine.text_picture import MOST_LINES, Code
from spvnb.views.pages.listing import listing_lines


def listing_code(batch: Batch, selection: Selection, options: Options, uniformity: bool) -> Code:
    shown = selection.nearest_to(selection.marked[:0], MOST_LINES + 1)  # enough to be seen as cut
    levels = level_notes(batch, shown.positions) if uniformity else {}
    lines: list[Line] = []
    marked = set()
    for skipped, line in zip(shown.skipped(), listing_lines(batch, shown, options), strict=True):
        if skipped:
            lines.append([(f"⋯ {skipped:,} more", "comment")])
        if line.note:
            lines.append([("; " + "  ".join(line.note), "comment")])
        tokens = [(f"{line.gutter}  ", "comment"), (line.padding, "")]
        if line.result:
            tokens += [(line.result.text, line.result.kind), (" = ", "")]
        tokens += [(line.opcode, "opcode"), *((f" {it.text}", it.kind) for it in line.operands)]
        if line.more_operands:
            tokens.append((f" ⋯ {line.more_operands:,} more", "comment"))
        if (level := levels.get(line.position)) and level.text:
            tokens.append((f"  ; {level.text}", "comment"))
        if line.is_marked:
            marked.add(len(lines))
        lines.append(tokens)
    return Code(batch.names[0], lines, marked)
