"""The cell magics `%%spirv`, `%%glsl`, `%%hlsl` and `%%slang`, which `%load_ext spvnb` adds.

A mistake in a cell is reported by the cell's own line number, with that line and no traceback. In
assembly, it names ids as the cell does.
"""

import argparse
import keyword
import re
import shlex
import sys
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from typing import TYPE_CHECKING, Any, NoReturn

import spvnb
from spvnb.support.errors import NotFoundError, SpirvError, SpirvWarning, warn
from spvnb.text.compilers.job import CompileError, Job
from spvnb.text.compilers.running import compilers_of

if TYPE_CHECKING:
    from IPython.core.interactiveshell import ExecutionInfo, InteractiveShell

    from spvnb.api.module import Module
    from spvnb.text.assembler.origins import Origins

_VIEWS: dict[str, Callable[["Module"], object]] = {
    "source": lambda module: module.source_view(),
    "listing": lambda module: module.disassemble(),
    "summary": lambda module: module,
    "words": lambda module: module.word_view(),
    "layout": lambda module: module.layout(),
    "cfg": lambda module: module.cfg(),
    "reflection": lambda module: module.reflect(),
    "none": lambda module: None,
}
_RUNS: dict[str, Callable[..., object]] = {
    "picture": lambda module, size=(), **given: module.render(*size, **given),
    "run": lambda module, **given: module.run(**given),
}
_RUN_OPTIONS = {"inputs": _RUNS, "seed": _RUNS, "size": ["picture"], "groups": ["run"]}
"""Each with the views that take it."""
_LANGUAGES = {"glsl": "GLSL", "hlsl": "HLSL", "slang": "Slang"}
_MOST_PROBLEMS = 5
_RED, _PLAIN = "\x1b[31m", "\x1b[0m"


class CellError(SpirvError):
    """IPython shows its report in place of a traceback."""

    report: Sequence[str] = ()

    def _render_traceback_(self) -> list[str]:
        return list(self.report)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        from IPython.core.error import UsageError

        raise UsageError(f"{message}\n{self.format_usage().strip()}")


class _Magic:
    """One of the four. Each binds its module if asked to, and returns a view of it."""

    def __init__(self, shell: "InteractiveShell", language: str) -> None:
        self._shell, self._language, self._parser = shell, language, _parser(language)
        self._magic_line = 1
        self.__doc__ = f"{_summary(language)}\n\n{self._parser.format_help()}"

    def note_cell(self, info: "ExecutionInfo") -> None:
        """IPython drops the blank lines above a magic, but the editor counts them."""
        cell = info.raw_cell or ""
        self._magic_line = 1 + cell[: len(cell) - len(cell.lstrip())].count("\n")

    def __call__(self, line: str, cell: str) -> object:
        try:
            options = self._parser.parse_args(shlex.split(line, comments=True))
        except ValueError as error:
            self._parser.error(str(error))
        name, settings = options.output or "cell", self._run_settings(options)
        try:
            with warnings.catch_warnings(record=True) as caught:
                warnings.simplefilter("always", SpirvWarning)
                if self._language == "spirv":
                    (module, origins), compiler = _assemble(options, cell, name), ""
                else:
                    (module, compiler), origins = self._compile(options, cell, name), None
            for warning in caught:
                print(f"warning: {self._renumbered(str(warning.message))}", file=sys.stderr)
            if compiler and options.show != "none":
                print(f"Compiled by {compiler}")
            if options.output:
                self._shell.user_ns[options.output] = module
            with _as_written(origins) if origins else nullcontext():
                if options.validate:
                    _validate(module, options.target_env)
                if options.show in _RUNS:
                    return _run(module, options.show, settings, cell if compiler else "")
            has_lines = self._language != "spirv" and len(module.source_lines) > 0
            return _VIEWS[options.show or ("source" if has_lines else "listing")](module)
        except SpirvError as error:
            located = self._in_cell(error, cell, name)
            if isinstance(error, CompileError) and not options.compiler:
                located.report = [*located.report, *error.__notes__]
            raise located from None

    def _run_settings(self, options: argparse.Namespace) -> dict[str, Any]:
        given = {key: value for key in _RUN_OPTIONS if (value := getattr(options, key)) is not None}
        for key in given:
            if options.show not in _RUN_OPTIONS[key]:
                self._parser.error(f"--{key} goes with --show {' or '.join(_RUN_OPTIONS[key])}")
        if variable := options.inputs:
            given["inputs"] = self._shell.user_ns.get(variable)
            if not isinstance(given["inputs"], Mapping):
                self._parser.error(f"--inputs: there is no dict named {variable}")
        return given

    def _compile(self, options: argparse.Namespace, cell: str, name: str) -> tuple["Module", str]:
        """The module, and the compiler that ran."""
        from spvnb.api.building import compile_job
        from spvnb.text.shader_source import shader_source

        text = cell + "\n" * (not cell.endswith("\n"))
        defines = (define.partition("=") for define in options.define)
        job = Job(
            *shader_source(text, options.stage, self._language, options.include, name),
            entry_point=options.entry_point,
            target_env=options.target_env,
            defines={macro: value if equals else None for macro, equals, value in defines},
            optimize=options.optimize,
            debug=options.debug,
            flags=options.flags,
        )
        return compile_job(job, options.compiler)

    def _renumbered(self, warning: str) -> str:
        def shift(found: re.Match[str]) -> str:
            return f"line {int(found[1]) + self._magic_line}"

        return re.sub(r"^\w+: line (\d+)", shift, warning)

    def _in_cell(self, error: SpirvError, cell: str, name: str) -> CellError:
        from spvnb.views.core.html import cut, printable

        # After a #line directive the compiler's numbers are the author's own, not the cell's.
        has_own_numbers = self._language != "spirv" and re.search(r"(?m)^\s*#\s*line\b", cell)
        problems: Sequence[SpirvError] = getattr(error, "problems", None) or [error]
        lines, report, located = cell.split("\n"), [], []
        for problem in problems[:_MOST_PROBLEMS]:
            source, line, column = problem.source, problem.line, problem.column
            excerpt = []
            if source == name:
                source = None
                if line is not None and not has_own_numbers:
                    line = min(line, len(cell.rstrip().split("\n")))
                    text = printable(lines[line - 1].replace("\t", " ").rstrip())
                    line += self._magic_line
                    excerpt = [f"{line:>5} | {cut(text, 200)}"]
                    if column is not None and column <= 200:
                        excerpt.append(f"      | {' ' * (column - 1)}{_RED}^{_PLAIN}")
            offset = None if line else problem.offset
            located.append(
                CellError(problem.cause, source=source, offset=offset, line=line, column=column)
            )
            message = printable(str(located[-1]), keep="\n")
            report += [f"{_RED}SpirvError{_PLAIN}: {message}", *excerpt]
        if len(problems) > _MOST_PROBLEMS:
            report.append(f"... and {len(problems) - _MOST_PROBLEMS:,} more")
        located[0].report = report
        return located[0]


def load_ipython_extension(ipython: "InteractiveShell") -> None:
    """Add the cell magics `%%spirv`, `%%glsl`, `%%hlsl` and `%%slang` to a notebook.

    `%load_ext spvnb` calls this. A cell that starts with one of them holds assembly or a shader,
    and shows its module. `%%spirv?` and `%%glsl?` list the options.

    Parameters
    ----------
    ipython : IPython.InteractiveShell
        The shell that gets the magics.

    Examples
    --------
    In a script, which cannot say `%load_ext spvnb`:

    >>> from IPython import get_ipython
    >>> if shell := get_ipython():
    ...     spvnb.load_ipython_extension(shell)
    """
    for language in ("spirv", *_LANGUAGES):
        earlier = ipython.find_cell_magic(language)
        if isinstance(earlier, _Magic):
            ipython.events.unregister("pre_run_cell", earlier.note_cell)
        magic: Any = _Magic(ipython, language)
        ipython.register_magic_function(magic, "cell", language)
        ipython.events.register("pre_run_cell", magic.note_cell)


def _assemble(options: argparse.Namespace, cell: str, name: str) -> tuple["Module", "Origins"]:
    from spvnb.text.assembler.assembling import origins_of

    module = spvnb.assemble(cell, name=name, target_env=options.target_env)
    origins = origins_of(name, cell, module._batch.headers)
    undefined = origins.undefined_ids(_MOST_PROBLEMS + 1)
    for problem in undefined[:_MOST_PROBLEMS]:
        warn(str(problem))
    if undefined[_MOST_PROBLEMS:]:
        warn("further ids are not defined either")
    return module, origins


@contextmanager
def _as_written(origins: "Origins") -> Iterator[None]:
    try:
        yield
    except NotFoundError:
        raise  # It lists the keys that would be found, which are the module's and not the text's.
    except SpirvError as error:
        raise origins.as_written(error) if error.source == origins.name else error from None


def _run(module: "Module", view: str, settings: dict[str, Any], source: str) -> object:
    """An error at an instruction is given its line, if that is a line of `source`."""
    from spvnb.ir.source import source_files
    from spvnb.ir.source_map import inferred_locations

    try:
        return _RUNS[view](module, **settings)
    except SpirvError as error:
        if error.offset is not None:
            batch = module._batch
            at = batch.offsets.searchsorted(error.offset)
            file, line, _ = (int(column[at]) for column in inferred_locations(batch))
            own = source.split("\n")[line - 1 : line]
            if line and own == [source_files(batch)[file].lines.get(line)]:
                error.line = line
        raise


def _validate(module: "Module", target_env: str | None) -> None:
    verdict = module.validate(target_env).iloc[0]
    if verdict["valid"]:
        return
    is_placed = not verdict.isna()["position"]
    offset = int(module._batch.offsets[verdict["position"]]) if is_placed else None
    raise SpirvError(f"not valid: {verdict['message']}", source=module.name, offset=offset)


def _variable(name: str) -> str:
    if not name.isidentifier() or keyword.iskeyword(name):
        raise argparse.ArgumentTypeError(f"{name!r} cannot be the name of a variable")
    return name


def _size(text: str) -> tuple[int, ...]:
    if not re.fullmatch(r"[0-9]+(x[0-9]+)?", text):
        raise argparse.ArgumentTypeError(f"{text!r} is no size such as 64x48, or 64 for a square")
    return tuple(map(int, text.split("x") * 2))[:2]


def _groups(text: str) -> tuple[int, ...]:
    if not re.fullmatch(r"[0-9]+(x[0-9]+){0,2}", text):
        raise argparse.ArgumentTypeError(f"{text!r} is no count such as 4, 4x2 or 4x2x2")
    return (*map(int, text.split("x")), 1, 1)[:3]


def _summary(language: str) -> str:
    if language == "spirv":
        return "Assemble the cell, warn of ids that nothing defines, and show the SPIR-V module."
    return f"Compile the cell as {_LANGUAGES[language]}, and show the SPIR-V module."


def _parser(language: str) -> _Parser:
    parser = _Parser(prog=f"%%{language}", add_help=False)
    add = parser.add_argument
    add("-o", "--output", metavar="NAME", type=_variable, help="bind the module to this variable")
    views = [*_VIEWS, *_RUNS]
    add("--show", choices=views, metavar="VIEW", help=f"one of {', '.join(views)}")
    add("--inputs", metavar="NAME", type=_variable, help="a dict of inputs, for a picture or a run")
    add("--seed", type=int, help="make the other inputs random, and not zero")
    add("--size", metavar="WxH", type=_size, help="of a picture; 256x256 unless given")
    add("--groups", metavar="XxYxZ", type=_groups, help="how many workgroups a run has")
    add("--target-env", metavar="ENV", help="such as vulkan1.3 or spv1.4")
    add("--validate", action="store_true", help="stop unless spirv-val accepts the module")
    if language == "spirv":
        return parser
    stages = "vert, frag, comp, geom, tesc, tese, mesh, task, rgen, ..."
    if language == "slang":
        add("stage", nargs="?", help=f"{stages}; without it, all that [shader(...)] marks")
    else:
        add("stage", help=stages)
    add("-e", "--entry-point", default="main", metavar="NAME", help="main, unless given")
    add("-D", dest="define", action="append", default=[], metavar="MACRO[=VALUE]", help="define it")
    add("-I", dest="include", action="append", default=[], metavar="FOLDER", help="for #include")
    add("-O", dest="optimize", action="store_true", help="optimize for speed")
    add("-Os", dest="optimize", action="store_const", const="size", help="optimize for size")
    add("-g0", dest="debug", action="store_false", help="embed neither the source nor its lines")
    add(
        "-gVS", dest="debug", action="store_const", const="nonsemantic", help="add types and scopes"
    )
    add("--compiler", choices=compilers_of(language), help="by default the best that is installed")
    flag = "-fvk-use-scalar-layout" if language == "slang" else "--auto-map-bindings"
    add("--flags", default="", type=shlex.split, help=f'passed on, as in --flags="{flag}"')
    return parser
