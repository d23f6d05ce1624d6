"""The course's exercises: `check("1.2", answer)`.

It never raises over an answer, and never gives one away: the solutions are in the lessons. What
is expected is read from the example modules. `spellings` compares names and numbers, and `judges`
checks and runs SPIR-V.
"""

import re
from dataclasses import dataclass
from functools import cache
from html import escape

import spvnb
from frames import DECLARATIONS, Mistake, Written, framed
from judges import computes, declares_mat2, edited_like, mends_derivative
from spellings import equals, same_set, same_shader

__all__ = ["check", "framed"]

_LOOKS = {
    "open": ("Your turn.", "#3479c0"),
    "right": ("Right!", "#1f9e7f"),
    "wrong": ("Not yet.", "#e8a033"),
}


@dataclass(frozen=True, repr=False)
class Verdict:
    status: str
    message: str

    def __repr__(self):
        return f"{_LOOKS[self.status][0]} {self.message}"

    def _repr_html_(self):
        title, colour = _LOOKS[self.status]
        style = f"border-left:4px solid {colour};background:{colour}1f;padding:6px 12px"
        message = re.sub("`(.+?)`", r"<code>\1</code>", escape(self.message))
        return f'<div style="{style}"><b>{title}</b> {message}</div>'


def check(number, answer):
    """Whether `answer` solves the exercise of that number, with a hint if it does not."""
    judge, hint = EXERCISES[number]
    if answer is ... or (isinstance(answer, str) and re.search(r"(?m)^[^;\n]*\.\.\.", answer)):
        return Verdict("open", "Put your answer in place of the three dots, and run the cell.")
    try:
        if judge(answer):
            return Verdict("right", f"That solves exercise {number}.")
    except Mistake as mistake:
        hint = f"{mistake} {hint}"
    except Exception as error:  # an answer may be any object, and a function may do anything
        hint = f"Trying it gave {type(error).__name__}: {error}. {hint}"
    return Verdict("wrong", hint)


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


@cache
def _moved_input():
    return _module("color.frag").set_decoration("vertexColor", "Location", 3)


def _shrank_most():
    builds = _examples().groupby("folder")
    return spvnb.compare(builds["glsl"], builds["glsl-opt"], debug=False).best().module.iloc[0]


def _block(name, block, x):
    """How a block of an optimised example fares in subgroups of four."""
    run = _module(name, "teaching-opt").run({"x": x}, subgroup_size=4)
    return run.blocks.set_index("id").loc[block]


def _scan_of_odd(numbers):
    odd = [n for n in numbers if n % 2]
    return [sum(odd[:place]) for place in range(len(odd))]


EXERCISES = {
    "1.1": (
        equals(lambda: _module("color.frag").bound - 1),
        "The bound is the fourth word, in hexadecimal, and every id is below it.",
    ),
    "1.2": (
        equals(lambda: [0x0004002B >> 16, spvnb.explain(0x2B).name]),
        "The high four digits are the count. Give the low four to spvnb.explain, as a number.",
    ),
    "1.3": (
        equals(lambda: len(_name_words())),
        "Count the first word, the id, and the string with its closing zero, four bytes a word.",
    ),
    "1.4": (_counts_instructions, "Start after the header, and step by each word count."),
    "2.1": (
        equals(_section_order),
        "What it needs, how to start it, names, decorations, declarations, and then code.",
    ),
    "2.2": (
        equals(_sections_of_variables),
        "One is an input and one is local to main. Spell the sections as layout() does.",
    ),
    "2.3": (equals(_largest_section), "Count words, not instructions: one can be very long."),
    "2.4": (
        same_set(lambda: spvnb.explain("OpEmitVertex").capabilities),
        "spvnb.explain tells what an opcode needs.",
    ),
    "3.1": (equals(_array_length_id), "It is the last operand of OpTypeArray: an id, not the 4."),
    "3.2": (declares_mat2, "It takes three lines: a 32-bit float, a column, and the matrix."),
    "3.3": (equals(_word_of_ten), "The word holds the bits of a float, not the integer 10."),
    "3.4": (same_set(_follow_spec_id), "One has that SpecId. Is another worked out from it?"),
    "4.1": (
        equals(
            lambda: map(
                _variables(_module("spec_constants.comp")).get,
                ["data", "scaled", "gl_GlobalInvocationID"],
            )
        ),
        "Who owns each one's memory? A built-in that the shader reads is like any other input.",
    ),
    "4.2": (
        equals(_chain_to_position_z),
        "One index for each step: member, element, member, component. All count from 0.",
    ),
    "4.3": (
        equals(lambda: (_module("for.frag").uses("i").opcode == "OpLoad").sum()),
        "Count the places in the text that read i, not the rounds. Does i++ read it?",
    ),
    "5.1": (
        equals(lambda: _entry_point("terrain.tesc").stage),
        "It is the first operand of OpEntryPoint.",
    ),
    "5.2": (equals(_workgroup), "Find LocalSize, and multiply its three numbers."),
    "5.3": (
        same_set(_not_in_interface),
        "This is SPIR-V 1.3, whose interface lists only two storage classes.",
    ),
    "5.4": (
        same_set(lambda: set(_entry_point("resolve.frag").modes.split(", ")) - {"OriginUpperLeft"}),
        "Look in its section of execution modes, for one that color.frag lacks.",
    ),
    "6.1": (
        equals(lambda: _module("while.frag").loops[["merge_block", "continue_target"]].iloc[0]),
        "OpLoopMerge names both, the merge block first.",
    ),
    "6.2": (
        same_set(_dominators_of_sqrt),
        "Trace every path from the entry to %19. Which blocks lie on all of them?",
    ),
    "6.3": (
        same_set(_ways_into_continue),
        "Follow only solid arrows. One is the continue statement; how else does a round end?",
    ),
    "7.1": (equals(_weight_offsets), "Take the member's offset, and add two strides."),
    "7.2": (
        equals(_mass_offset),
        "Add the offset of bodies, three strides, and the offset of mass within a Body.",
    ),
    "7.3": (
        edited_like(_moved_input),
        "Change one decoration: the Location of the input, not the output.",
    ),
    "8.1": (
        equals(lambda: _words(Written("%8 = OpTypeVector %7 4", DECLARATIONS).module, -1)),
        "Word count and opcode share the first word. The result id is next, then the operands.",
    ),
    "8.2": (computes(lambda x: x * x + 1), "Load, multiply, add %float_1, and store."),
    "8.3": (computes(abs), "After its type, OpPhi takes a value and a block for each way in."),
    "9.1": (
        same_set(lambda: _variables(_module("switch.frag", "teaching-opt"))),
        "Which variables can be seen from outside the shader?",
    ),
    "9.2": (
        equals(lambda: len(_rows(_module("while.frag", "teaching-opt"), "OpPhi"))),
        "It takes one for each variable that changes from round to round.",
    ),
    "9.3": (same_shader(_shrank_most), "A comparison has a method best(), like worst()."),
    "9.4": (
        computes(lambda x: (x + 1) * (x + 1), at_most=4),
        "Load x once, use the sum twice, and keep nothing in a variable.",
    ),
    "10.1": (
        equals(lambda: _block("if.frag", 20, [1, 2, 3, 4, 5, -6, -7, -8]).active_share),
        "A subgroup in which no lane takes the arm skips it, and so does not count.",
    ),
    "10.2": (
        equals(lambda: _block("while.frag", 14, [1, 2, 3, 32])[["subgroups", "count"]]),
        "The subgroup goes round until its last lane is done. The lanes' own rounds add up.",
    ),
    "10.3": (
        equals(lambda: _scan_of_odd([5, 2, 7, 1])),
        "A lane that is masked off adds nothing, and no lane counts its own number.",
    ),
    "10.4": (mends_derivative, "Take the derivative before the lanes part, and use it after."),
}
