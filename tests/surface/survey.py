"""Describes what a program can rely on: names, parameters, columns and flags.

It sees only what a user sees, so it does not matter where a class lives or what it inherits from.
As a script it prints the snapshot of whichever spvnb is imported. To record a release:

    PYTHONPATH=CHECKOUT_OF_THE_RELEASE python tests/surface/survey.py > tests/surface/released.txt
"""

import enum
import inspect
import re
import tempfile
from pathlib import Path
from unittest.mock import Mock, patch

import click
import numpy as np
import pandas as pd
from helpers.parquet import read_parquet

import spvnb
from spvnb.cli import main

SHADER = "glsl-debug/particles.comp.spv"
OTHERS = ["glsl/pbr.vert.spv", "glsl/pbr.frag.spv", "glsl-opt/blur.frag.spv"]
OTHERS += ["teaching/spec_constants.comp.spv", "teaching/minimal.comp.spv"]
OTHERS += ["teaching-opt/minimal.comp.spv"]

PROTOCOLS = "len iter contains getitem call eq hash str bytes".split()
SPECIAL = {f"__{name}__" for name in PROTOCOLS} | {"_repr_html_", "_ipython_key_completions_"}
# These draw, write files, change settings or need another program, so only their parameters count.
NOT_CALLED = re.compile(r"\.(plot(\.\w+)?|save|export|compile|use_headers|load_ipython_extension)$")
# Users build these themselves. They get all other objects from a function.
CONSTRUCTED = ("SpirvError", "InstructionDescriptor")


def samples(folder):
    """Objects to start from, and the arguments of each method that cannot be called without."""
    corpus = spvnb.examples().select([SHADER, *OTHERS])
    module, stages = corpus[SHADER], [corpus[name] for name in OTHERS[:2]]
    binaries = {each.name: each.to_bytes() for each in corpus}
    load = int(module.search("OpLoad")["position"].iloc[-1])
    blocks = module.blocks["id"].tolist()[:2]
    descriptor, opcodes = module.locate(load), corpus.stats.opcodes()
    buffer = int(module.reflect().resources.dropna(subset="binding")["id"].iloc[0])
    stripped = corpus.remap(spvnb.Remap.STRIP)
    arguments = {
        "assemble": [str(corpus[OTHERS[-1]].disassemble())],
        "compare": [corpus, stripped],
        "concat": [[module]],
        "diff": [*stages],
        "entropy huffman": [opcodes],
        "spvnb.explain": ["OpPhi"],
        "spvnb.load scan": [binaries],
        "read spvnb.word_view": [module.to_bytes()],
        "pipeline": stages,
        "search show_hits": ["OpFMul(x, _)"],
        "select similar Scan.load Comparison.diff": [SHADER],
        "groupby": ["folder"],
        "join": [pd.DataFrame({"own": [1]}, [SHADER])],
        "map": [lambda each: each.bound],
        "map_partitions": [lambda part: part.calls],
        "definition uses": ["main"],
        "dataflow": [buffer],
        "Module.explain later_writes locate highlight": [load],
        "dominates post_dominates is_outside_flow_control is_branchless does_nothing": blocks,
        "find": [descriptor],
        "parse": [str(descriptor)],
        "from_json": [descriptor.to_json()],
        "set_name": ["main", "other"],
        "set_decoration": [buffer, "Binding", 9],
        "remove_decoration": [buffer, "Binding"],
        "set_spec_defaults": [{}],
        "reserve_ids sample": [3],
        "surprise": [corpus],
    }
    arguments = {name: given for names, given in arguments.items() for name in names.split()}
    corpus.export(folder)
    objects = [module, corpus, module.remap().remapping, spvnb.SpirvError("cause")]
    with patch("shutil.which", str):  # An empty corpus looks for the validator, but never runs it.
        tables = {"Corpus.validate()": corpus.select([]).validate()}
    for name in ("instructions", "operands", "modules", "errors"):
        tables[f"export {name}.parquet"] = read_parquet(folder / f"{name}.parquet")
    return objects, arguments, tables


class Survey:
    """`facts` maps a subject, such as "Module.cfg takes", to a list of items.

    Given `subjects`, it leaves alone any member that is not among them, which may be slow or need
    a tool.
    """

    def __init__(self, subjects=None):
        self.facts, self._seen, self._waiting = {}, set(), []
        self._members = subjects and {subject.split()[0] for subject in subjects}
        self._classes = {
            name: value for name in spvnb.__all__ if inspect.isclass(value := getattr(spvnb, name))
        }
        with tempfile.TemporaryDirectory() as folder:
            objects, self._arguments, tables = samples(Path(folder))
            for subject, table in tables.items():
                self.facts[f"{subject} gives"] = self._value(subject, table)
        for each in objects:
            self._value("", each)
        self._object("spvnb", spvnb, spvnb.__all__)
        for name, each in self._waiting:  # The list grows, so the samples above come first.
            self._object(name, each, dir(each))
        self._commands()
        self._magics()

    def _object(self, owner, value, names):
        inherited = set(dir(Exception)) if isinstance(value, Exception) else set()
        names = [
            name
            for name in sorted(set(names) - inherited)
            if not name.startswith("_")
            or (
                name in SPECIAL
                and getattr(type(value), name) not in (None, getattr(object, name, 0))
            )
        ]
        self.facts[f"{owner} has"] = names
        for name in names:
            path = f"{owner}.{name}"
            if not name.startswith("_") and (not self._members or path in self._members):
                self._member(path, value, name)

    def _member(self, path, owner, name):
        member = getattr(owner, name)
        if inspect.isclass(member):
            if issubclass(member, enum.Enum):
                values = member.__members__.items()
                self.facts[f"{path} has"] = sorted(f"{key}={each.value}" for key, each in values)
            bases = [base.__name__ for base in member.__mro__ if base.__module__ == "builtins"]
            self.facts[f"{path} is"] = ["a class", *bases[:-1]]
            if name in CONSTRUCTED:
                self.facts[f"{path} takes"] = parameters(member)
        elif inspect.isroutine(member):
            self.facts[f"{path} takes"] = parameters(member)
            given = self._arguments.get(path, self._arguments.get(name, ()))
            try:
                inspect.signature(member).bind(*given)
            except TypeError:
                assert not given, f"{path} no longer takes its arguments"
                return
            if not NOT_CALLED.search(path) and name != "validate":
                self.facts[f"{path} gives"] = self._value(f"{path}()", member(*given))
        else:
            self.facts[f"{path} is"] = [] if member is None else self._value(path, member)
            if getattr(getattr(type(owner), name, None), "fset", None):
                self.facts[f"{path} can be"] = ["set"]

    def _value(self, path, value):
        """Its type and then its columns. An object of spvnb's own is queued for a survey."""
        kind = type(value)
        if not isinstance(value, (enum.Enum, *self._classes.values())):
            # A private subclass of another library's class stands for that class.
            packages = ("spvnb", "builtins", "abc", "typing")
            others = (base for base in kind.__mro__ if not base.__module__.startswith(packages))
            kind = next(others, kind)
        package = kind.__module__.partition(".")[0]
        if kind.__name__ == "DataFrame":
            columns = value.dtypes.items()
            if path.endswith((".matrix", ".features()")):  # Their columns are the opcodes present.
                columns = {"*": value.dtypes.iloc[0]}.items()
            named = [f"{name} {dtype_name(dtype)}" for name, dtype in columns]
            return [f"{package}.DataFrame", *index_of(value), *named]
        if isinstance(value, pd.Series):
            return ["pandas.Series", *index_of(value), f"{value.name} {dtype_name(value.dtype)}"]
        if isinstance(value, np.ndarray):
            return [f"array of {value.dtype}"]
        if isinstance(value, dict) and all(isinstance(key, str) for key in value):
            return ["dict", *value]
        if package != "spvnb" or isinstance(value, enum.Enum):
            return [kind.__name__]
        exported = [name for name, each in self._classes.items() if isinstance(value, each)]
        if kind not in self._seen and not self._seen.intersection(exported):
            self._seen.update([kind, *exported])
            self._waiting.append((exported[0] if exported else path, value))
        return exported

    def _commands(self):
        context = click.Context(main)
        commands = {name: main.get_command(context, name) for name in main.list_commands(context)}
        self.facts["$spvnb has"] = sorted(commands)
        for name, command in {"": main, **commands}.items():
            prefix = f"$spvnb {name}".strip()
            arguments = [each for each in command.params if isinstance(each, click.Argument)]
            self.facts[f"{prefix} takes"] = [
                f"ARG{at}{'...' * (each.nargs < 0)}{'=optional' * (not each.required)}"
                for at, each in enumerate(arguments, 1)
            ]
            for option in command.params:
                if isinstance(option, click.Option):
                    for flag in [*option.opts, *option.secondary_opts]:
                        self.facts[f"{prefix} {flag} is"] = option_traits(option)

    def _magics(self):
        shell = Mock()
        spvnb.load_ipython_extension(shell)
        for call in shell.register_magic_function.call_args_list:
            magic, _, name = call.args
            words = " ".join(magic.__doc__.split())
            usage = re.findall(r"\[(-[\w-]+)( \{.*?\}| [A-Z])?", words)
            for flag, value in usage:
                choices = re.findall(r"\w+", value) if "{" in value else []
                self.facts[f"%%{name} {flag} is"] = ["a value" if value else "a flag", *choices]
            self.facts[f"%%{name} has"] = sorted(set(re.findall(r"(?<= )--?[A-Za-z][\w-]*", words)))
            self.facts[f"%%{name} --show is"] += re.search(r"one of ((\w+, )+\w+)", words)[1].split(
                ", "
            )


def parameters(function):
    """As in a signature: the keyword-only ones follow `*`."""
    signature = inspect.signature(function)
    bare = [each.replace(annotation=each.empty) for each in signature.parameters.values()]
    items = [str(each) for each in bare]
    kinds = [each.kind for each in bare]
    if inspect.Parameter.KEYWORD_ONLY in kinds and inspect.Parameter.VAR_POSITIONAL not in kinds:
        items.insert(kinds.index(inspect.Parameter.KEYWORD_ONLY), "*")
    if count := kinds.count(inspect.Parameter.POSITIONAL_ONLY):
        items.insert(count, "/")
    return items


def option_traits(option):
    traits = ["a flag" if option.is_flag or option.count else "a value"]
    traits += ["optional"] * (not option.required)
    traits += ["repeatable"] * (option.multiple or option.count)
    if isinstance(option.default, str | int | float) and option.default:
        traits.append(f"by default {option.default!r}")
    return [*traits, *getattr(option.type, "choices", ())]


def dtype_name(dtype):
    categories = getattr(dtype, "categories", pd.Index([0]))
    if categories.dtype == object and "__UNKNOWN_CATEGORIES__" not in categories:  # Dask's mark
        return "category of objects"  # pandas 2 infers these where pandas 3 infers `str`.
    return "ordered category" if getattr(dtype, "ordered", False) else str(dtype)


def index_of(table):
    index = getattr(table, "_meta", table).index
    return [f"by {name}" for name in index.names if name is not None]


def to_text(facts):
    return "".join(
        f"{key}: {'; '.join(items)}".rstrip() + "\n" for key, items in sorted(facts.items())
    )


def from_text(text):
    pairs = (line.partition(":") for line in text.splitlines())
    return {key: items.strip().split("; ") if items else [] for key, _, items in pairs}


if __name__ == "__main__":
    print(to_text(Survey().facts), end="")
