"""A plan of what to read in which saved corpora stand beside runs of ordinary files."""

import os
import posixpath
import re
from collections.abc import Generator
from itertools import groupby

from spvnb.io import sources
from spvnb.io.loading.loader import Chunk, load_chunks
from spvnb.io.sources import STORE_MARKER, Origin, Source
from spvnb.io.sources.planning import _Path, _roots
from spvnb.io.store.manifest import DATA_FILE, FORMAT, Folder
from spvnb.io.store.reading import Saved

Step = list[Origin] | Saved

# Asking a server for a manifest costs a request, which a URL that is plainly a file is spared.
_NOT_A_FOLDER = re.compile(
    r"[*?]|\.(spv|spvasm|spirv|foz|zip|tar|tgz|gz|bz2|xz|zst|h|inc)(::|\Z)", re.IGNORECASE
)


def plan(source: Source, *, carve: bool) -> list[Step]:
    """At least one step, in the order of `sources.plan`."""
    roots = _roots(source)
    stores: dict[str, Folder] = {}
    for place, root in enumerate(roots):
        if isinstance(root, _Path) and (folder := _store_at(root)):
            # Planned as a file, it is named and ordered among the other roots without a listing.
            roots[place] = root._replace(kind="file")
            stores[root.path] = folder
    origins = sources.plan(roots, carve=carve)
    paths = (root for root in roots if isinstance(root, _Path))
    if folders := {root.path for root in paths if root.kind == "folder"}:
        _check_for_lost_manifest(origins, folders)
    if not stores:
        return [origins]
    steps: list[Step] = []
    for folder, run in groupby(origins, lambda origin: _store_of(origin, stores)):
        if folder:
            steps += [Saved(folder, "" if origin.alone else f"{origin.name}/") for origin in run]
        else:
            steps.append(list(run))
    return steps


def load_steps(steps: list[Step], headers: str | None, progress: bool | None) -> Generator[Chunk]:
    for step in steps:
        if isinstance(step, Saved):
            yield from step.chunks(headers)
        else:
            yield from load_chunks(step, headers, progress)


def _check_for_lost_manifest(origins: list[Origin], folders: set[str]) -> None:
    """Without its manifest, a store would pass for a folder that holds no modules."""
    for origin in origins:
        if origin[0].endswith(".parquet") and isinstance(origin.content, str):
            folder, name = os.path.split(origin.content)
            is_binaries = name.startswith("spvnb-binaries-") and DATA_FILE.fullmatch(name)
            if is_binaries and os.path.normpath(folder) in map(os.path.normpath, folders):
                raise Folder(folder, folder).damaged(f"it has {name} but no {STORE_MARKER}")


def _store_of(origin: Origin, stores: dict[str, Folder]) -> Folder | None:
    return stores.get(origin.content) if isinstance(origin.content, str) else None


def _store_at(root: _Path) -> Folder | None:
    if root.kind == "folder":
        is_store = os.path.lexists(f"{root.path}/{STORE_MARKER}")
        return Folder(root.path, root.path) if is_store else None
    if root.kind != "url" or _NOT_A_FOLDER.search(root.path.partition("::")[0]):
        return None
    import fsspec

    try:
        system, path = fsspec.core.url_to_fs(root.path)
        marker = system.cat_file(posixpath.join(path, STORE_MARKER))
    except Exception:  # listing the URL will tell what is wrong with it
        return None
    # Some web servers answer every request with a page.
    is_store = FORMAT.encode() in marker[:64] or not path.startswith(("http://", "https://"))
    return Folder(root.path, path, system) if is_store else None
