"""What differs between modules that are much alike, such as an uber-shader's permutations.

Features that are in exactly the same modules, or in exactly the others, come and go as the two
branches of an `#if` do. They make one *option*.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from spvnb.analysis.reflect import tables as reflection
from spvnb.analysis.reflect.resources import BUFFERS
from spvnb.binary.batch import Batch
from spvnb.binary.distinct import distinct
from spvnb.binary.literals import strings_at
from spvnb.binary.series import integer_column
from spvnb.binary.texts import Texts, from_codes, table_of
from spvnb.grammar import Op
from spvnb.ir.constant_table import constants_frame
from spvnb.ir.debug import debug_information
from spvnb.ir.hashing import mix
from spvnb.ir.names import demangled, names_at
from spvnb.similarity.features import GROUPS, Part, Tally
from spvnb.similarity.holdings import Holdings, spaced, tally_rows
from spvnb.support.arrays import Mask, Rows, numbering
from spvnb.support.pandas_compat import STR

_SLOTS = ["set", "binding", "location"]
_RESOURCE = ["kind", "name", "built_in", "type", *_SLOTS]


class Differences(NamedTuple):
    names: list[str]
    sizes: Rows
    """By module: the instructions in its functions, without debug information."""
    table: pd.DataFrame
    members: pd.DataFrame


def count_traits(batch: Batch, _: pd.DataFrame) -> list[Part]:
    """The features by which variants are told apart. Debug information gives only their names."""
    batch = batch.bare()  # so that the corpus does not hold on to our columns
    is_kept = ~debug_information(batch)
    code = np.flatnonzero(is_kept & (batch.scopes.function != 0))
    extensions, functions = batch.rows_of(Op.Extension), batch.rows_of(Op.Function)
    extensions = extensions[is_kept[extensions]]
    entry_points = table_of(reflection.entry_points(batch)).dropna(subset="stage")
    resources, members = table_of(reflection.resources(batch)), table_of(reflection.members(batch))
    members = members[members["used"] & members["kind"].isin(BUFFERS)]
    tallies = {
        "entry_point": tally_rows(batch, entry_points, ["stage", "entry_point", "modes"]),
        "capability": GROUPS["capability"](batch, code),
        "extension": _texts(batch, extensions, strings_at(batch, extensions, 0)),
        "resource": tally_rows(batch, resources[resources["used"]], _RESOURCE, _resource),
        "member": tally_rows(batch, members, ["name", "kind", "path"], _member),
        "function": _texts(batch, functions, demangled(names_at(batch, functions))),
        "constant": _constants(batch, is_kept),
        "opcode": GROUPS["opcode"](batch, code),
    }
    return [Part(batch.names, tallies)]


def _texts(batch: Batch, rows: Rows, texts: pa.Array) -> Tally:
    columns = {"module": Texts.modules(batch, batch.modules_at(rows)), "text": Texts.of(texts)}
    return tally_rows(batch, table_of(columns).dropna(), ["text"])


def _constants(batch: Batch, is_kept: Mask) -> Tally:
    table = table_of(constants_frame(batch))
    owners = pd.Index(batch.names).get_indexer(pd.Index(table["module"]))
    table = table[is_kept[batch.instruction_starts[owners] + table["position"].to_numpy()]]
    table = table.assign(name=table["name"].where(table["specialized"]))
    return tally_rows(batch, table, ["name", "spec_id", "type", "text"], _constant)


def _resource(kind: str, name: str | None, built_in: str | None, type: str, *slots: object) -> str:
    named = zip(_SLOTS, slots, strict=True)
    places = [f"{slot} {number}" for slot, number in named if number is not None]
    return f"{built_in or name or type} ({', '.join([kind, *places])})"


def _member(name: str | None, kind: str, path: str) -> str:
    return f"{name or kind}.{path}"


def _constant(name: str | None, spec_id: int | None, type: str, text: str) -> str:
    known_as = name or (None if spec_id is None else f"SpecId {spec_id}")
    return spaced(known_as and f"{known_as} =", type, text)


def differences(held: Holdings) -> Differences:
    total, size = len(held.names), len(held.labels)
    holders = np.bincount(held.features, minlength=size)
    least, most = np.full(size, np.iinfo(np.int32).max, np.int32), np.zeros(size, np.int32)
    np.minimum.at(least, held.features, held.counts)
    np.maximum.at(most, held.features, held.counts)
    least[holders < total] = 0
    options, enabled = _options(held, holders)

    varying = np.flatnonzero(least != most)
    varying = varying[np.argsort(np.where(options < 0, size, options)[varying], kind="stable")]
    groups, labels = ([held.labels[at][part] for at in varying.tolist()] for part in (0, 1))
    columns = {
        "option": integer_column(options[varying]),
        "enabled": pd.arrays.BooleanArray(enabled[varying], options[varying] < 0),
        "kind": pd.Categorical(pd.array(groups, dtype=STR)),
        "name": pd.array(labels, dtype=STR),
        "modules": holders[varying],
        "min_count": least[varying].astype(np.int64),
        "max_count": most[varying].astype(np.int64),
    }
    table = pd.DataFrame(columns)

    places = numbering(size, varying)[held.features]
    kept = np.flatnonzero(places >= 0)
    keys = table[["option", "enabled", "kind", "name"]].astype({"name": "category"})
    members = keys.iloc[places[kept]].reset_index(drop=True)
    members.insert(0, "module", pd.Series(from_codes(held.modules[kept], held.names)))
    members["count"] = held.counts[kept].astype(np.int64)
    is_opcode = np.array([group == "opcode" for group, _ in held.labels], np.bool_)[held.features]
    sizes = np.bincount(held.modules, held.counts * is_opcode, total).astype(np.int64)
    return Differences(held.names, sizes, table, members)


def _options(held: Holdings, holders: Rows) -> tuple[Rows, Mask]:
    """By feature: its option or -1, and whether it is there with the option, or else without.

    An option is on where it brings more features. The first options are those that tell most: the
    number of their features, times the number of modules on their smaller side.
    """
    total, tokens = len(held.names), mix(np.arange(len(held.names)))
    sets = np.zeros(len(holders), np.uint64)  # A set of modules is the sum of their hashes.
    np.add.at(sets, held.features, tokens[held.modules])
    partial = np.flatnonzero((holders > 0) & (holders < total))
    sets, complements = sets[partial], tokens.sum() - sets[partial]
    codes, firsts = distinct((np.minimum(sets, complements) >> 1).astype(np.int64))
    with_first = sets == sets[firsts][codes]
    sizes, agreeing = np.bincount(codes), np.bincount(codes, with_first)
    weights = sizes * np.minimum(holders, total - holders)[partial[firsts]]

    options, enabled = np.full(len(holders), -1), np.zeros(len(holders), np.bool_)
    options[partial] = np.argsort(np.argsort(-weights, kind="stable"))[codes]
    enabled[partial] = with_first == (2 * agreeing >= sizes)[codes]
    return options, enabled
