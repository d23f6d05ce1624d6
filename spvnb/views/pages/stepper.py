"""One step of an invocation as static HTML: its source, listing, graph, calls and values."""

from typing import Any, NamedTuple

import numpy as np

from spvnb.analysis.control import cfg
from spvnb.binary.batch import Batch
from spvnb.execution.launches import Dispatch, Raster
from spvnb.execution.stepping import Choice, Held, Known, Timeline
from spvnb.grammar import Op
from spvnb.ir.debug import is_debug
from spvnb.ir.source import source_files
from spvnb.views.core.html import cut, format_bytes, printable, render
from spvnb.views.core.short_values import exact_value, short_value
from spvnb.views.graphs.blocks import function_title
from spvnb.views.graphs.code import aligned, code_lines, plain_lines, spelt
from spvnb.views.graphs.engine import Line
from spvnb.views.graphs.way import WayGraphs
from spvnb.views.pages.source_excerpts import Place

_SOURCE_LINES, _LISTING_LINES = 7, 13
_MOST_TOKENS, _MOST_ROWS = 49, 40


class Row(NamedTuple):
    """A name and its value."""

    name: str
    text: str
    exact: str = ""
    note: str = ""
    mark: str = ""
    """Empty, or "now" for what this step chose or changed, "dim" for what it does not need, and
    "stale" for a value from an earlier time round a loop."""


def describe_invocation(timeline: Timeline) -> str:
    launch, number = timeline.execution.launch, timeline.invocation
    if isinstance(launch, Raster):
        return f"pixel ({number % launch.width}, {number // launch.width})"
    if isinstance(launch, Dispatch) and launch.count > launch.together:
        group, index = divmod(number, launch.together)
        return f"workgroup {group:,}, local index {index:,}"
    return f"invocation {number:,}"


def describe_step(timeline: Timeline, step: int) -> str:
    """The instruction and its value, on one line."""
    position = timeline.steps[step].position
    text = printable(cut(plain_lines(timeline.batch, [position])[0]))
    value = timeline.value(step, position)
    return text if value is None else f"{text} → {printable(short_value(value))}"


def step_html(timeline: Timeline, step: int, graphs: WayGraphs) -> str:
    """`graphs` keeps the layouts from step to step."""
    batch, position = timeline.batch, timeline.steps[step].position
    live, way = timeline.live(step), timeline.way(step)
    if not len(way):  # A function's parameters come before its first label.
        labels = cfg.blocks(batch).rows
        way = labels[labels > position][:1].astype(np.intp)
    operands, choices = timeline.operands(step), timeline.choices(step)
    in_use = [*live, *operands, *(each.operand for each in choices if each.is_taken)]
    variables, source = timeline.variables(step), _source(timeline, position)
    listing_lines = _LISTING_LINES + (0 if source else _SOURCE_LINES)
    return render(
        "stepper",
        "explorer",
        stack=[_frame(timeline, each) for each in timeline.stack(step)],
        lanes=_lanes(timeline, step),
        own_lane=timeline.lane,
        source=source,
        listing_lines=listing_lines,
        listing=_listing(timeline, step, {each.position for each in in_use}, listing_lines),
        graph=graphs.draw(way),
        blocks=[_name(batch, label) for label in way[-2:]],
        opcode=batch.grammar.opcode_name(int(batch.opcodes[position])),
        is_phi=bool(choices),
        operands=_choices(timeline, step) or [_row(batch, each) for each in operands],
        result=_result(timeline, step),
        problems=_problems(timeline, position),
        live=[_row(batch, each) for each in live[:_MOST_ROWS]],
        live_count=len(live),
        variables=[_variable(timeline, step, each) for each in variables],
        most_rows=_MOST_ROWS,
    )


def _name(batch: Batch, position: int) -> str:
    return cut(spelt(batch, int(batch.scopes.result_id[position])), 60)


def _function(batch: Batch, position: int) -> int:
    return int(cfg.functions(batch).at(np.array([position]))[0])


def _function_name(batch: Batch, position: int) -> str:
    """Without the parameters' types, which glslang adds."""
    title = function_title(batch, _function(batch, position))
    return cut(title.partition("(")[0] or title, 40)


def _frame(timeline: Timeline, step: int) -> tuple[str, int]:
    position = timeline.steps[step].position
    return _function_name(timeline.batch, position), int(timeline.locations.lines[position])


def _lanes(timeline: Timeline, step: int) -> dict[int, bool]:
    """For each lane of the subgroup that has an invocation: is it active?"""
    every, active = timeline.steps[0].lanes, timeline.steps[step].lanes
    return {n: bool(active >> n & 1) for n in range(every.bit_length()) if every >> n & 1}


def _window(items: list[int], current: int, size: int) -> list[int]:
    start = min(int(np.searchsorted(items, current)) - size // 2, len(items) - size)
    return items[max(start, 0) :][:size]


def _source(timeline: Timeline, position: int) -> dict[str, Any] | None:
    """None if the module has no source; without lines if only this instruction has none."""
    files, (numbers, lines, _) = source_files(timeline.batch), timeline.locations
    if not any(files[number].lines for number in np.unique(numbers[numbers >= 0])):
        return None
    if not (line := int(lines[position])):
        return {"label": "this instruction has no line", "line": 0, "lines": []}
    file = files[numbers[position]]
    shown = _window(sorted(file.lines), line, _SOURCE_LINES)
    texts = [(number, cut(file.lines[number][:200].expandtabs(4), 160)) for number in shown]
    return {"label": Place(file, line).label, "line": line, "lines": texts}


def _listing(
    timeline: Timeline, step: int, in_use: set[int], size: int
) -> list[tuple[int, Line, Row]]:
    batch, position = timeline.batch, timeline.steps[step].position
    functions, function = cfg.functions(batch), _function(batch, position)
    rows = np.arange(functions.rows[function], functions.end_rows[function] + 1)
    shown = _window(rows[~is_debug(batch)[rows] | (rows == position)].tolist(), position, size)
    lines = aligned([line[:_MOST_TOKENS] for line in code_lines(batch, shown).values()])
    found = []
    for at, line in zip(shown, lines, strict=True):
        row = _valued("", timeline.value(step, at))
        mark = "now" if at == position else "" if at in in_use else "dim"
        if mark == "dim" and row.text and timeline.is_stale(step, at):
            mark = "stale"
        tokens = _with_choice(line, timeline.choices(step)) if at == position else line
        found.append((at, tokens, row._replace(mark=mark)))
    return found


def _with_choice(line: Line, choices: list[Choice]) -> Line:
    """Of an `OpPhi`'s operands, the pair that is taken stands out and the others fade."""
    kinds = ("stepper-taken" if each.is_taken else "comment" for each in choices for _ in range(2))
    return [(text, next(kinds, kind) if kind == "id" else kind) for text, kind in line]


def _valued(name: str, value: Any) -> Row:
    return Row(name, "") if value is None else Row(name, short_value(value), exact_value(value))


def _row(batch: Batch, known: Known) -> Row:
    return _valued(_name(batch, known.position), known.value)


def _choices(timeline: Timeline, step: int) -> list[Row]:
    batch, choices = timeline.batch, timeline.choices(step)
    kept = [each for place, each in enumerate(choices) if place < _MOST_ROWS - 1 or each.is_taken]
    return [
        _row(batch, operand)._replace(
            note=f"{'came' if is_taken else 'if'} from {_name(batch, parent)}",
            mark="now" if is_taken else "dim",
        )
        for parent, operand, is_taken in kept
    ]


def _result(timeline: Timeline, step: int) -> Row | None:
    """What the step gives, or where it leads."""
    batch, position = timeline.batch, timeline.steps[step].position
    following = timeline.steps[min(step + 1, timeline.last)].position
    if step == timeline.last:
        return Row("", "", note="the invocation ends here")
    if batch.opcodes[position] == Op.FunctionCall:
        return Row("", "", note=f"calls {_function_name(batch, following)}")
    if position in cfg.blocks(batch).end_rows:
        if timeline.steps[step + 1].depth < timeline.steps[step].depth:
            return Row("", "", note=f"returns to {_function_name(batch, following)}")
        return Row("", "", note=f"goes to {_name(batch, following)}")
    value = timeline.value(step, position)
    if value is None or not batch.scopes.result_id[position]:
        return None
    return _row(batch, Known(position, value))


def _problems(timeline: Timeline, position: int) -> list[str]:
    """A run keeps only the first invocation that had a problem, so the text names that one."""
    problems = timeline.execution.record.problems.items()
    return [
        f"In invocation {problem.invocation:,} this instruction {problem.message}."
        for (at, _, _), problem in problems
        if at == position
    ]


def _variable(timeline: Timeline, step: int, held: Held) -> Row:
    batch, (name, variable, size, _, _) = timeline.batch, held.history
    row = _valued(cut(name, 60), held.contents)
    if not held.is_set:
        row = Row(row.name, "not written yet", mark="dim")
    elif held.contents is None:
        row = Row(row.name, f"{format_bytes(size)}, too large to follow", mark="dim")
    owner = variable.declaration.position if variable else 0
    functions = batch.scopes.function
    if functions[owner] not in (0, functions[timeline.steps[step].position]):
        row = row._replace(note=f"in {_function_name(batch, owner)}")
    return row._replace(mark="now") if held.is_changed else row
