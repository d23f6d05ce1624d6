"""What each instruction reads and writes, held against a table that can be read.

After a change of the rules or the grammar, run this file to write the table, and read the diff.
"""

import re
from pathlib import Path

from spvnb.grammar import effects, grammar_at

SNAPSHOT = Path(__file__).with_name("effects.txt")
BITS = {name.lower(): getattr(effects, name) for name in "READ WRITE ATOMIC ESCAPE SAMPLE".split()}
POINTERS = r"""Pointer$|^Ptr|^(Target|Source|Destination|Base|Param|Bias|Matrix|Callable.Data)$
    |Payload(Id|.Array)?$|Ray.?Query|Hit.?Object|Wait.Events|Events.List|Ret.Event
    |^(exp|iptr|cosval|quo|signp|ptr|format|interpolant)$"""
HANDLES = r"Image$|Texture|Sampler$|Weights|Tensor$|Attachment"
MORE = {"OpStore": "Object", "OpReturnValue": "Value", "OpBitcast": "Operand", "Modf": "i"}
TAKE_VALUES = (
    r"Shift|Bit(Field|Rev|Count)|Times|Transpose|^Ldexp|Matrix(Conv|Red|Per)|Fence|AsmINTEL"
)


def described(mode):
    return "+".join(name for name, bit in BITS.items() if mode & bit) or "nothing"


def table():
    """A line for each instruction that has an effect, or takes a pointer or a handle."""
    grammar, lines = grammar_at(None), []
    sets = [each for each in grammar.sets if each.name in ("GLSL.std.450", "OpenCL.std")]
    for vocabulary in (grammar.core, *sets):
        for value, spec in sorted(vocabulary.by_value.items()):
            if spec.name.startswith("OpType") or re.search(TAKE_VALUES, spec.name):
                continue
            facts = []
            for name in (each.name for each in spec.operands if each.kind == "IdRef"):
                is_handle = bool(re.search(HANDLES, name)) or "BlockMatch" in spec.name
                is_handle &= "Coord" not in name and "Size" not in name
                is_pointer = re.search(POINTERS, name, re.X) or name == MORE.get(spec.name)
                if is_handle or is_pointer or (spec.name[:2] in ("vl", "vs") and name == "p"):
                    facts.append(
                        f"{name}: {described(effects.operand_mode(spec.name, name, is_handle))}"
                    )
            bits = effects.opcode_effects(None)[value] if vocabulary is grammar.core else 0
            facts += [f"effect: {name}" for name, bit in effects.EFFECT.items() if bits & bit]
            lines += [f"{spec.name}  {', '.join(facts)}\n"] if facts else []
    return "".join(lines)


def test_what_each_instruction_reads_and_writes():
    assert table().splitlines() == SNAPSHOT.read_text().splitlines()


if __name__ == "__main__":
    SNAPSHOT.write_text(table())
