"""What hovering over an operand tells: its name in the grammar and, for an id, its type."""

from spvnb.binary.batch import Batch, per_batch
from spvnb.ir.names import RowTexts
from spvnb.ir.type_names import result_types, type_names
from spvnb.text.disassembler.spelling import Spelling
from spvnb.views.core.html import cut, printable

LONGEST_TIP = 100


def operand_tips(batch: Batch, spelling: Spelling) -> list[str]:
    """Such as "Pointer: ptr<Input, vec2<f32>>". An id that is a type gives itself in full."""
    names, definitions = batch.machine.role_names, batch.definitions[spelling.operands]
    of_values = _value_types(batch).at(definitions).to_pylist()
    of_types = type_names(batch).at(definitions).to_pylist()
    tips = []
    roles = batch.roles[spelling.operands].tolist()
    for role, of_value, of_type in zip(roles, of_values, of_types, strict=True):
        name, type_name = names[role].removesuffix(", ...").partition(", ")[0], of_value or of_type
        tips.append(cut(printable(f"{name}: {type_name}" if type_name else name), LONGEST_TIP))
    return tips


@per_batch
def _value_types(batch: Batch) -> RowTexts:
    return result_types(batch, type_names(batch))
