"""The verdicts of spirv-val, as a table. spvnb has no validator of its own."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from spvnb.binary.batch import Batch
from spvnb.binary.series import name_column
from spvnb.support import toolchain
from spvnb.support.errors import SpirvError
from spvnb.support.pandas_compat import STR
from spvnb.support.parallel import map_threads
from spvnb.text.environments import version_word

_PROGRAM = "spirv-val"
_FINDING = re.compile(r"^error: line (\d+): ", re.MULTILINE)
_Verdict = tuple[bool, int | None, str | None]


def validation_table(
    batches: Sequence[Batch], target_env: str | None, flags: Sequence[str]
) -> pd.DataFrame:
    toolchain.require(_PROGRAM)
    if target_env is not None:
        version_word(target_env)  # An unknown one is refused here, with a hint.
    arguments = [*(["--target-env", target_env] if target_env else []), *flags, "-"]
    modules = [(batch, index) for batch in batches for index in range(len(batch))]
    with toolchain.Children() as children:
        verdicts = map_threads(
            lambda module: _judge(*module, arguments, children), modules, "Validating", "modules"
        )
    names = [batch.names[index] for batch, index in modules]
    table = pd.DataFrame(verdicts, columns=["valid", "position", "message"])
    table.insert(0, "module", pd.Series(name_column(np.arange(len(names)), names.__getitem__)))
    return table.astype({"valid": bool, "position": "Int32", "message": STR})


def _judge(
    batch: Batch, index: int, arguments: list[str], children: toolchain.Children
) -> _Verdict:
    # In native order, as spirv-val misreads the strings of a byte-swapped module.
    binary = batch.module_words(index).tobytes() + bytes(int(batch.padding[index]))
    try:
        done = children.run(_PROGRAM, arguments, binary)
    except SpirvError as error:
        return False, None, error.cause
    said = done.stderr.decode(errors="backslashreplace").strip()
    if done.returncode == 0:
        return True, None, said or None
    if finding := _FINDING.search(said):
        number, count = int(finding[1]), np.diff(batch.instruction_starts[index : index + 2])[0]
        return False, number - 1 if 0 < number <= count else None, said[finding.end() :]
    if done.returncode != 1 or batch.padding[index] % 4:
        return False, None, f"{_PROGRAM} {toolchain.ending(done.returncode)}: {said}".rstrip(": ")
    raise SpirvError(f"{_PROGRAM} does not take {' '.join(arguments[:-1])!r}: {said}".rstrip(": "))
