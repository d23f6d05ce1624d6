"""Puts a learner's lines into a whole module, and tells of its faults in the learner's terms.

A line's number is the editor's, in a cell that starts with the answer's opening quotes.
"""

import re

import spvnb
from spvnb.analysis.validity.rules import first_violation
from spvnb.text.assembler.assembling import origins_of

# Each frame is the text before the learner's lines, and the text after them. DerivativeControl
# allows OpDPdxFine and OpDPdxCoarse, which are as right in an answer as OpDPdx.
DECLARATIONS = ("OpCapability Shader\nOpCapability Linkage\nOpMemoryModel Logical GLSL450\n", "")
FRAGMENT = (
    """OpCapability Shader
OpCapability DerivativeControl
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
""",
    "\nOpReturn\nOpFunctionEnd",
)
_NAME = "answer"


class Mistake(spvnb.SpirvError):
    """What exactly is wrong with an answer."""

    def _render_traceback_(self):
        return [str(self)]


class Written:
    """The `module` of some lines in a frame, and the `positions` of their instructions."""

    def __init__(self, lines, frame):
        if not isinstance(lines, str):
            raise Mistake("The answer is assembly, as one string.")
        self._lines, (self._before, after) = lines.split("\n"), frame
        text = self._before + lines + after
        try:
            self.module = spvnb.assemble(text, name=_NAME, target_env="vulkan1.1")
        except spvnb.SpirvError as error:
            raise self._on_its_line(error, "that does not assemble: ") from None
        self.batch = self.module._batch
        self.origins = origins_of(_NAME, text, self.batch.headers)
        end = len(self.batch.opcodes) - after.count("\n")
        self.positions = range(self._before.count("\n"), end)

    def undefined_ids(self):
        return [self._on_its_line(error) for error in self.origins.undefined_ids(5)]

    def check_rules(self):
        for mistake in self.undefined_ids():
            raise mistake
        if violation := first_violation(self.batch):
            raise self.mistake(violation)

    def mistake(self, error):
        """From an error at a word of the module, which gives ids as numbers."""
        return self._on_its_line(self.origins.as_written(error))

    def mistake_at(self, position, cause):
        return self.mistake(spvnb.SpirvError(cause, offset=int(self.batch.offsets[position])))

    def _on_its_line(self, error, opening=""):
        cause = opening + error.cause + "." * (not error.cause.endswith("?"))
        number = (error.line or 0) - self._before.count("\n")
        if number > len(self._lines):
            return Mistake(f"After your last line, where the frame adds `OpReturn`: {cause}")
        if number < 1:
            return Mistake(cause[0].upper() + cause[1:])
        line = " ".join(self._lines[number - 1].split())
        if (result := re.match(r"(%\w+) =", line)) and f"\n{result[0]}" in self._before:
            cause += f" The frame has its own {result[1]}, so choose another name."
        return Mistake(f"Line {number}, `{line}`: {cause}")


def framed(body):
    """A fragment shader with `in float x` and `out float result`, whose `main` holds `body`.

    Its ids keep the names that `body` gives them.
    """
    written, (before, after) = Written(body, FRAGMENT), FRAGMENT
    for mistake in written.undefined_ids():
        print(f"warning: {mistake}")
    own = [id_ for id_ in written.origins.numbering if f"\n{id_} =" not in before]
    names = "".join(f'OpName {id_} "{id_[1:]}"\n' for id_ in ["%entry", *own] if id_[1].isalpha())
    named = before.replace("OpDecorate", names + "OpDecorate", 1)
    return spvnb.assemble(named + body + after, target_env="vulkan1.1")
