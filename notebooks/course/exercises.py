"""Checks the course's exercises: `check("1.2", answer)`.

It never raises over an answer, and never gives one away: the solutions are in the lessons. What
is expected is read from the example modules, and code that a learner writes is run.
"""

import re
from dataclasses import dataclass
from functools import cache
from html import escape
from numbers import Number

import spvnb

_LOOKS = {
    "open": ("Your turn.", "#3479c0"),
    "right": ("Right!", "#1f9e7f"),
    "wrong": ("Not yet.", "#e8a033"),
}


class Mistake(Exception):
    """What exactly is wrong with an answer."""


@dataclass(frozen=True, repr=False)
class Verdict:
    status: str
    message: str

    def __repr__(self):
        return f"{_LOOKS[self.status][0]} {self.message}"

    def _repr_html_(self):
        title, colour = _LOOKS[self.status]
        style = f"border-left:4px solid {colour};background:{colour}1f;padding:6px 12px"
        return f'<div style="{style}"><b>{title}</b> {escape(self.message)}</div>'


def check(number, answer):
    """Whether `answer` solves the exercise of that number, with a hint if it does not."""
    judge, hint = EXERCISES[number]
    if answer is ... or (isinstance(answer, str) and "..." in answer):
        return Verdict("open", "Put your answer in place of the three dots, and run the cell.")
    try:
        if judge(answer):
            return Verdict("right", f"That solves exercise {number}.")
    except spvnb.SpirvError as error:
        hint = f"That does not assemble: {error.cause}"
    except Mistake as mistake:
        hint = f"{mistake} {hint}"
    except Exception as error:  # an answer may be any object, and a function may do anything
        hint = f"Trying it gave {type(error).__name__}: {error}. {hint}"
    return Verdict("wrong", hint)


def _plain(value):
    """One spelling for 12, "12" and "%12", for "OpPhi" and "phi", and for any kind of list."""
    if isinstance(value, Number):
        return float(value)  # a NumPy number would be compared with each item of a list
    if not isinstance(value, str):
        return [_plain(item) for item in value]
    text = value.strip().removeprefix("%").lower().removeprefix("op")
    try:
        return int(text, 0)
    except ValueError:
        return text


def _equals(expected):
    return lambda answer: _plain(answer) == _plain(expected())


def _same_set(expected):
    return lambda answer: (
        set(_plain([answer] if isinstance(answer, str | Number) else answer))
        == set(_plain(expected()))
    )


_examples = cache(spvnb.examples)


def _module(name, folder="teaching"):
    return _examples()[f"{folder}/{name}.spv"]


def _rows(module, opcode):
    return module.instructions[module.instructions.opcode == opcode]


def _words(module, position):
    row = module.instructions.iloc[position]
    return module.words[row.offset : row.offset + row.word_count].tolist()


def _variables(module):
    """The storage class of each variable, by name."""
    variables = map(module.definition, _rows(module, "OpVariable").result_id)
    return {variable.name: variable.storage_class for variable in variables}


def _entry_point(name):
    return _module(name, "glsl").entry_points.iloc[0]


def _member(name, path):
    return _module(name).reflect().members.set_index("path").loc[path]


# Assembly that a learner writes

_PREAMBLE = "OpCapability Shader\nOpCapability Linkage\nOpMemoryModel Logical GLSL450\n"
_FRAME = """
OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint Fragment %main "main" %x %result
OpExecutionMode %main OriginUpperLeft
OpName %main "main"
OpName %x "x"
OpName %result "result"
OpDecorate %x Location 0
OpDecorate %result Location 0
%void = OpTypeVoid
%signature = OpTypeFunction %void
%bool = OpTypeBool
%float = OpTypeFloat 32
%in_float = OpTypePointer Input %float
%out_float = OpTypePointer Output %float
%local_float = OpTypePointer Function %float
%float_0 = OpConstant %float 0
%float_1 = OpConstant %float 1
%x = OpVariable %in_float Input
%result = OpVariable %out_float Output
%main = OpFunction %void None %signature
%entry = OpLabel
{}
OpReturn
OpFunctionEnd
"""

# Like a driver, `run` takes a module to be valid, and the course must do without a validator.
# These are the opcodes that an answer may use, with the kinds of their result and their operands.
_SIGNATURES = {
    "OpF(Add|Sub|Mul|Div|Negate)|OpDPdx(Fine|Coarse)?": ("f32", "f32( f32)?"),
    "OpF(Ord|Unord).+": ("bool", "f32 f32"),
    "OpSelect": ("f32", "bool f32 f32"),
    "OpPhi": ("f32", "f32 block( f32 block)*"),
    "OpVariable": ("Function", "(f32)?"),
    "OpLoad": ("f32", "Input|Output|Function"),
    "OpStore": ("", "(Output|Function) f32"),
    "OpBranchConditional": ("", "bool block block"),
    "Op(Branch|SelectionMerge|LoopMerge)": ("", "block( block)?"),
    "OpLabel": ("block", ""),
    "OpReturn": ("", ""),
}
_MAX_STEPS = 1000


def framed(body):
    """A fragment shader with `in float x` and `out float result`, whose `main` holds `body`."""
    return spvnb.assemble(_FRAME.format(body), target_env="vulkan1.1")


def _kinds(module):
    """By id: "block", the type of a value, or the storage class of a pointer."""
    types = dict(zip(module.types.id, module.types.type, strict=True))
    typed = module.instructions.dropna(subset="type_id")
    kinds = {row.result_id: types.get(row.type_id, "?") for row in typed.itertuples()}
    kinds = {id: re.sub(r"ptr<(\w+), f32>", r"\1", kind) for id, kind in kinds.items()}
    return kinds | dict.fromkeys(module.blocks.id, "block")


def _check_types(module):
    kinds = _kinds(module)
    for row in module.instructions.iloc[module.blocks.position.iloc[0] : -1].itertuples():
        found = [each for name, each in _SIGNATURES.items() if re.fullmatch(name, row.opcode)]
        if not found:
            raise Mistake(f"This checker cannot run {row.opcode}, and you do not need it.")
        result, operands = found[0]
        if kinds.get(row.result_id, "") != result:
            raise Mistake(f"An {row.opcode} has the wrong result type.")
        ids = module.explain(row.position).operands.query("kind == 'IdRef'").id
        if not re.fullmatch(operands, " ".join(kinds.get(each, "?") for each in ids)):
            raise Mistake(
                f"An operand of {row.opcode} is undefined, "
                "or is the wrong one of pointer, value and block."
            )


def _run(module, x):
    try:
        return module.run({"x": x}, max_steps=_MAX_STEPS)
    except spvnb.SpirvError as error:
        if "max_steps" in error.cause:
            raise Mistake(f"For x = {x}, the shader never returns.") from None
        raise Mistake(
            f"For x = {x}, it cannot run: an instruction needs a value that its path has not made."
        ) from None


def _result(module, x):
    """What a framed shader leaves in `result`, or None."""
    run, stores = _run(module, x), module.uses("result").query("opcode == 'OpStore'").position
    return run.value("result") if run.trace().position.isin(stores).any() else None


def _computes(function, *, at_most=None):
    def judge(body):
        module = framed(body)
        _check_types(module)
        for x in (-3.0, 0.5, 2.0):
            result = _result(module, x)
            if result != function(x):
                found = "never stored" if result is None else f"{result}, not {function(x)}"
                raise Mistake(f"For x = {x}, the result is {found}.")
        length = len(module.instructions) - len(framed("").instructions)
        if at_most and length > at_most:
            raise Mistake(f"The result is right, but takes {length} instructions.")
        return True

    return judge


def _mends_derivative(body):
    module, quads, expected = framed(body), [-1, 2, -1, 2, 3, 8, 3, 8], [0, 3, 0, 3, 5, 5, 5, 5]
    _check_types(module)
    run = _run(module, quads)
    if len(run.problems):
        raise Mistake("The derivative is still taken where only part of the quad is active.")
    if (found := run.outputs["result"].tolist()) != expected:
        raise Mistake(f"For two quads with x = {quads}, the results are {found}, not {expected}.")
    return True


def _declares_mat2(text):
    module = spvnb.assemble(_PREAMBLE + text)
    declared = set()
    for row in module.types.itertuples():
        parts = module.explain(row.position).operands.id.dropna()
        if not set(parts) <= declared | {row.id}:
            raise Mistake("A type must be declared before it is used.")
        declared.add(row.id)
    return "mat2x2<f32>" in set(module.types.type)


# What the other exercises expect


def _counts_instructions(count):
    for name in ("minimal.comp", "color.frag", "for.frag"):
        found, expected = count(_module(name).words.tolist()), len(_module(name).instructions)
        if found != expected:
            raise Mistake(f"For {name} it gives {found}, not {expected}.")
    return True


def _name_words():
    module = _module("color.frag")
    return _words(module, module.uses("vertexColor").query("opcode == 'OpName'").position.item())


def _section_order():
    opcodes = _module("triangle.vert").instructions.opcode.drop_duplicates()
    asked = "OpDecorate OpFunction OpEntryPoint OpTypeFloat OpCapability OpName".split()
    return opcodes[opcodes.isin(asked)]


def _sections_of_variables():
    module = _module("for.frag")
    return [module.explain(name).section for name in ("count", "sum")]


def _largest_section():
    return _module("types.comp").layout().table.nlargest(1, "num_words").section.item()


def _array_length_id():
    return _module("types.comp").explain("OpTypeArray").operands.id.iloc[-1]


def _word_of_ten():
    module = _module("types.comp")
    return _words(module, module.constants.query("value == 10").position.item())[-1]


def _follow_spec_id():
    module = _module("spec_constants.comp")
    first = module.constants.query("spec_id == 1").id.item()
    return module.constants[
        module.constants.id.isin([first, *module.uses(first).result_id.dropna()])
    ].name


def _chain_to_position_z():
    paths = _module("access_chain.vert").reflect().members.query("name == 'scene'")
    outer, inner = (paths[paths.depth == depth].path.tolist() for depth in (0, 1))
    return [outer.index("lights"), 2, inner.index("lights[].position"), "xyzw".index("z")]


def _not_in_interface():
    module = _module("access_chain.vert")
    listed = module.explain("OpEntryPoint").operands.id.dropna()
    return module.globals_used[~module.globals_used.variable.isin(listed)].name


def _workgroup():
    entry = _entry_point("find_nan.comp")
    return entry.workgroup_x * entry.workgroup_y * entry.workgroup_z


def _dominators_of_sqrt():
    module = _module("switch.frag", "teaching-opt")
    return [block for block in module.blocks.id if block != 19 and module.dominates(block, 19)]


def _ways_into_continue():
    module = _module("break_continue.frag")
    target = module.loops.continue_target.item()
    return module.edges[(module.edges.target == target) & (module.edges.kind == "branch")].source


def _weight_offsets():
    members = [
        _member(f"layout_{rules}.comp", "particle.weights")
        for rules in ("std140", "std430", "scalar")
    ]
    return [member.offset + 2 * member.array_stride for member in members]


def _mass_offset():
    stride = _member("types.comp", "bodies").array_stride
    return _member("types.comp", "bodies[].mass").offset + 3 * stride


def _mends_pipeline(fragment):
    vertex, original = _module("triangle.vert"), _module("color.frag")
    moved = vertex.set_decoration("vertexColor", "Location", 3)
    if not isinstance(fragment, spvnb.Module):
        raise Mistake("The answer is a module.")
    changes = spvnb.diff(original, fragment, debug=False).changes
    return changes.opcode.tolist() == ["OpDecorate"] and spvnb.pipeline(moved, fragment).ok


def _shrank_most():
    builds = _examples().groupby("folder")
    return spvnb.compare(builds["glsl"], builds["glsl-opt"], debug=False).best().module.iloc[0]


def _is_shader(expected):
    return lambda name: str(name).split("/")[-1].removesuffix(".spv") + ".spv" == expected()


def _block(name, block, x):
    """How a block of an optimised example fares in subgroups of four."""
    run = _module(name, "teaching-opt").run({"x": x}, subgroup_size=4)
    return run.blocks.set_index("id").loc[block]


def _scan_of_odd(numbers):
    odd = [n for n in numbers if n % 2]
    return [sum(odd[:place]) for place in range(len(odd))]


EXERCISES = {
    "1.1": (
        _equals(lambda: _module("color.frag").bound - 1),
        "The bound is the fourth word, in hexadecimal, and every id is below it.",
    ),
    "1.2": (
        _equals(lambda: [0x0004002B >> 16, spvnb.explain(0x2B).name]),
        "The high four digits are the count. Give the low four to spvnb.explain, as a number.",
    ),
    "1.3": (
        _equals(lambda: len(_name_words())),
        "Count the first word, the id, and the string with its closing zero, four bytes a word.",
    ),
    "1.4": (_counts_instructions, "Start after the header, and step by each word count."),
    "2.1": (
        _equals(_section_order),
        "What it needs, how to start it, names, decorations, declarations, and then code.",
    ),
    "2.2": (
        _equals(_sections_of_variables),
        "One is an input and one is local to main. Spell the sections as layout() does.",
    ),
    "2.3": (_equals(_largest_section), "Count words, not instructions: one can be very long."),
    "2.4": (
        _same_set(lambda: spvnb.explain("OpEmitVertex").capabilities),
        "spvnb.explain tells what an opcode needs.",
    ),
    "3.1": (_equals(_array_length_id), "It is the last operand of OpTypeArray: an id, not the 4."),
    "3.2": (_declares_mat2, "It takes three lines: a 32-bit float, a column, and the matrix."),
    "3.3": (_equals(_word_of_ten), "The word holds the bits of a float, not the integer 10."),
    "3.4": (_same_set(_follow_spec_id), "One has that SpecId. Is another worked out from it?"),
    "4.1": (
        _equals(
            lambda: map(
                _variables(_module("spec_constants.comp")).get,
                ["data", "scaled", "gl_GlobalInvocationID"],
            )
        ),
        "Who owns each one's memory? A built-in that the shader reads is like any other input.",
    ),
    "4.2": (
        _equals(_chain_to_position_z),
        "One index for each step: member, element, member, component. All count from 0.",
    ),
    "4.3": (
        _equals(lambda: (_module("for.frag").uses("i").opcode == "OpLoad").sum()),
        "Count the places in the text that read i, not the rounds. Does i++ read it?",
    ),
    "5.1": (
        _equals(lambda: _entry_point("terrain.tesc").stage),
        "It is the first operand of OpEntryPoint.",
    ),
    "5.2": (_equals(_workgroup), "Find LocalSize, and multiply its three numbers."),
    "5.3": (
        _same_set(_not_in_interface),
        "This is SPIR-V 1.3, whose interface lists only two storage classes.",
    ),
    "5.4": (
        _same_set(
            lambda: set(_entry_point("resolve.frag").modes.split(", ")) - {"OriginUpperLeft"}
        ),
        "Look in its section of execution modes, for one that color.frag lacks.",
    ),
    "6.1": (
        _equals(lambda: _module("while.frag").loops[["merge_block", "continue_target"]].iloc[0]),
        "OpLoopMerge names both, the merge block first.",
    ),
    "6.2": (
        _same_set(_dominators_of_sqrt),
        "Trace every path from the entry to %19. Which blocks lie on all of them?",
    ),
    "6.3": (
        _same_set(_ways_into_continue),
        "Follow only solid arrows. One is the continue statement; how else does a round end?",
    ),
    "7.1": (_equals(_weight_offsets), "Take the member's offset, and add two strides."),
    "7.2": (
        _equals(_mass_offset),
        "Add the offset of bodies, three strides, and the offset of mass within a Body.",
    ),
    "7.3": (_mends_pipeline, "Change one decoration: the Location of the input, not the output."),
    "8.1": (
        _equals(lambda: _words(spvnb.assemble(_PREAMBLE + "%8 = OpTypeVector %7 4"), -1)),
        "Word count and opcode share the first word. The result id is next, then the operands.",
    ),
    "8.2": (_computes(lambda x: x * x + 1), "Load, multiply, add %float_1, and store."),
    "8.3": (_computes(abs), "After its type, OpPhi takes a value and a block for each way in."),
    "9.1": (
        _same_set(lambda: _variables(_module("switch.frag", "teaching-opt"))),
        "Which variables can be seen from outside the shader?",
    ),
    "9.2": (
        _equals(lambda: len(_rows(_module("while.frag", "teaching-opt"), "OpPhi"))),
        "It takes one for each variable that changes from round to round.",
    ),
    "9.3": (_is_shader(_shrank_most), "A comparison has a method best(), like worst()."),
    "9.4": (
        _computes(lambda x: (x + 1) * (x + 1), at_most=4),
        "Load x once, use the sum twice, and keep nothing in a variable.",
    ),
    "10.1": (
        _equals(lambda: _block("if.frag", 20, [1, 2, 3, 4, 5, -6, -7, -8]).active_share),
        "A subgroup in which no lane takes the arm skips it, and so does not count.",
    ),
    "10.2": (
        _equals(lambda: _block("while.frag", 14, [1, 2, 3, 32])[["subgroups", "count"]]),
        "The subgroup goes round until its last lane is done. The lanes' own rounds add up.",
    ),
    "10.3": (
        _equals(lambda: _scan_of_odd([5, 2, 7, 1])),
        "A lane that is masked off adds nothing, and no lane counts its own number.",
    ),
    "10.4": (_mends_derivative, "Take the derivative before the lanes part, and use it after."),
}
