"""From the entries of Fossilize's pipelines to their stages. Other state is passed over.

An entry that cannot be read gives a pipeline with a `fault` and no stages.
"""

import base64
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any, TypeVar

from spvnb.analysis.reflect.stages import stage_of_bit
from spvnb.io.loading.pipelines import Pipeline, Pipelines, Stage, in_order
from spvnb.io.sources import PipelineEntries, unique_names
from spvnb.io.sources import foz_entries as entries
from spvnb.io.sources.names import printable
from spvnb.io.sources.streams import DamagedError
from spvnb.ir.specialization_data import SpecializationData
from spvnb.support.progress import with_progress

Value = TypeVar("Value")

_KINDS = {
    entries.GRAPHICS: "graphics",
    entries.COMPUTE: "compute",
    entries.RAY_TRACING: "ray_tracing",
}
_LIBRARY_BIT = 0x800
_LIBRARY_CREATE_INFO, _CREATE_FLAGS_2 = 1000290000, 1000470005  # Vulkan's structure types
_MAX_CONSTANT_BYTES = 256  # Entries may overlap, so without a limit they could fill the memory.


def recorded(
    runs: Sequence[PipelineEntries],
    names: Sequence[str],
    data_of: Callable[[int], bytes] | None = None,
) -> Pipelines:
    """The pipelines in these runs, given the names of the modules that were read with them.

    `data_of` gives the bytes of a run, by its index, where they are kept elsewhere.
    """
    is_damaged = any(run.is_damaged for run in runs)
    return Pipelines(partial(_read, runs, names, data_of), is_damaged) if runs else Pipelines()


def _read(
    runs: Sequence[PipelineEntries], names: Sequence[str], data_of: Callable[[int], bytes] | None
) -> list[Pipeline]:
    modules = set(unique_names(names))
    archives = iter(unique_names(run.archive for run in runs if run.is_first))
    readers: list[_Reader] = []
    for index, run in enumerate(with_progress(runs, "Reading pipelines", "batches")):
        if run.is_first:
            readers.append(_Reader(next(archives), run, modules))
        readers[-1].read(data_of(index) if data_of else run.data)
    return [pipeline for reader in readers for pipeline in reader.pipelines.values()]


class _Reader:
    """The pipelines of one archive."""

    def __init__(self, archive: str, first: PipelineEntries, modules: set[str]) -> None:
        self._archive, self._prefix, self._modules = archive, first.prefix, modules
        # The modules of a second archive of one name have its number too, where theirs repeat.
        self._suffixes = archive.removeprefix(first.archive), ""
        self._stages: dict[Stage, Stage] = {}
        self.pipelines: dict[tuple[bytes, bytes], Pipeline] = {}

    def read(self, data: bytes) -> None:
        at = 0
        while at < len(data):
            tag, key, stored, form, crc, size = entries.HEADER.unpack_from(data, at)
            at += entries.HEADER.size + stored
            if (tag, key) not in self.pipelines:
                pipeline = Pipeline(self._archive, key.decode().lower(), _KINDS[tag])
                try:
                    listed = entries.parse(
                        entries.unpacked(data[at - stored : at], form, crc, size)
                    )
                    pipeline = self._filled(pipeline, listed[entries.PIPELINE_LISTS[tag]])
                except DamagedError as error:
                    pipeline = pipeline._replace(fault=str(error))
                except entries.JSON_ERRORS as error:
                    pipeline = pipeline._replace(fault=printable(entries.json_fault(error)))
                self.pipelines[tag, key] = pipeline

    def _filled(self, pipeline: Pipeline, listed: Any) -> Pipeline:
        archive, key, kind, *_ = pipeline
        fields = next(iter(listed.values())) if len(listed) == 1 else listed[key]
        stages = [fields["stage"]] if kind == "compute" else _list(fields, "stages")
        flags, libraries = fields.get("flags", 0), _list(fields.get("libraryInfo", {}), "libraries")
        for extension in _list(fields, "pNext"):
            if extension["sType"] == _LIBRARY_CREATE_INFO:
                libraries += _list(extension, "libraries")
            elif extension["sType"] == _CREATE_FLAGS_2:
                flags = extension["flags"]
        own = in_order(kind, list(map(self._stage, stages)))
        is_library = bool(_count(flags) & _LIBRARY_BIT)
        return Pipeline(archive, key, kind, is_library, own, tuple(map(_hash, libraries)))

    def _stage(self, fields: Any) -> Stage:
        key, info = _hash(fields["module"]), fields.get("specializationInfo")
        names = (self._prefix + key + suffix for suffix in self._suffixes)
        stage = Stage(
            stage_of_bit(_count(fields["stage"])),
            printable(_of_type(str, fields["name"], "a name")),
            key,
            () if info is None else _specialization(info),
            next(filter(self._modules.__contains__, names), None),
        )
        return self._stages.setdefault(stage, stage)


def _specialization(info: Any) -> SpecializationData:
    data = base64.b64decode(info["data"], validate=True)
    return tuple(sorted(dict(_constants(_list(info, "mapEntries"), data)).items()))


def _constants(map_entries: Iterable[Any], data: bytes) -> Iterator[tuple[int, bytes]]:
    for entry in map_entries:
        spec_id, offset, size = (_count(entry[field]) for field in ("constantID", "offset", "size"))
        if spec_id >> 32 or size > _MAX_CONSTANT_BYTES or offset + size > len(data):
            place = f"{size:,} bytes at {offset:,} of {len(data):,}"
            raise DamagedError(f"specialization constant {spec_id} cannot be the {place}")
        yield spec_id, data[offset : offset + size]


def _of_type(kind: type[Value], value: object, what: str) -> Value:
    if not isinstance(value, kind):
        raise TypeError(f"{value!r:.40} is not {what}")
    return value


def _list(fields: Any, name: str) -> list[Any]:
    return _of_type(list, fields.get(name, []), f"a list of {name}")


def _count(value: object) -> int:
    if type(value) is not int or not 0 <= value < 1 << 64:
        raise TypeError(f"{value!r:.40} is not a count")
    return value


def _hash(value: object) -> str:
    return f"{_count(int(_of_type(str, value, 'a hash'), 16)):016x}"
