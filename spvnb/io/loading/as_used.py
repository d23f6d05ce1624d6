"""A corpus as its pipelines use it: each module with each of its specializations."""

import hashlib
from functools import cache
from typing import NamedTuple

import pandas as pd

from spvnb.io.loading.contents import Contents, decode_sound, partial_errors
from spvnb.io.loading.pipelines import Pipelines, Stage, with_stages
from spvnb.io.sources import unique_names
from spvnb.ir.constants import specialized
from spvnb.ir.specialization_data import (
    SpecializationData,
    constants_by_module,
    merged,
    misfits,
    settable_values,
    specialization_text,
)
from spvnb.support.pandas_compat import STR
from spvnb.support.parallel import map_threads
from spvnb.support.progress import with_progress

_LABELS = ["specialized_from", "specialization"]


class _Variant(NamedTuple):
    module: str
    specialization: str | None


def as_used(source: Contents) -> tuple[Contents, list[str]]:
    """The modules, and a message for each value that could not be set."""
    constants = merged(map_threads(constants_by_module, source.batches))
    records = source.own_pipelines.records()

    @cache
    def variant_of(module: str, data: SpecializationData) -> _Variant:
        return _Variant(module, specialization_text(constants.get(module, {}), data))

    given = {
        variant_of(stage.module, stage.specialization): stage.specialization
        for pipeline in records
        for stage in pipeline.stages
        if stage.module is not None
    }
    names = dict(zip(given, unique_names(map(_name, given, given.values())), strict=True))
    variants = sorted(given, key=names.__getitem__)
    indices = {name: index for index, name in enumerate(source.names)}
    messages: list[str] = []

    def binary(variant: _Variant) -> tuple[str, bytes]:
        batch, index = source.locate(indices[variant.module])
        declared, data = constants.get(variant.module, {}), given[variant]
        messages.extend(f"{variant.module}: {cause}" for cause in misfits(declared, data))
        if values := settable_values(declared, data):
            batch, index = specialized(batch.module(index), values), 0
        return names[variant], batch.to_bytes(index)

    def moved(stage: Stage) -> Stage:
        if stage.module is None:
            return stage
        return stage._replace(module=names[variant_of(stage.module, stage.specialization)])

    shown = with_progress(variants, "Specializing", "modules")
    batches = decode_sound(map(binary, shown), source.batches[0].headers)
    extras = source.extras.iloc[[indices[each.module] for each in variants]].reset_index(drop=True)
    used, errors = with_stages(records, moved), partial_errors(source.errors)
    return Contents(batches, _labelled(extras, variants), errors, Pipelines(lambda: used)), messages


def _labelled(extras: pd.DataFrame, variants: list[_Variant]) -> pd.DataFrame:
    """A module keeps the labels of an earlier `as_used`, and a user's own column stays."""
    labels = pd.DataFrame(variants, columns=_LABELS).astype(STR)
    if all(name in extras and extras[name].dtype == STR for name in _LABELS):
        is_new = extras["specialized_from"].isna()
        return extras.assign(**{name: extras[name].mask(is_new, labels[name]) for name in _LABELS})
    return extras.assign(**{name: labels[name] for name in _LABELS if name not in extras})


def _name(variant: _Variant, data: SpecializationData) -> str:
    """It depends on nothing else in the corpus, so that two corpora can be compared by name."""
    if not data:
        return variant.module
    text = ",".join(f"{spec_id}={given.hex()}" for spec_id, given in data)
    suffix = f"@{hashlib.sha256(text.encode()).hexdigest()[:8]}"
    return variant.module.removesuffix(suffix) + suffix
