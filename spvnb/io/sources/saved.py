"""Telling a saved corpus from an ordinary folder. Opening one is the business of `io.store`."""

import os
import posixpath
import re
from collections.abc import Iterable

from spvnb.io.sources.model import Notice, Origin, StoreFolder

MANIFEST = "spvnb-store.json"
FORMAT = "spvnb-store"
DATA_FILE = re.compile(r"spvnb-[a-z]+-[0-9a-f]{16}\.parquet")

# Asking a server for a manifest costs a request, which a URL that is plainly a file is spared.
_NOT_A_FOLDER = re.compile(
    r"[*?]|\.(spv|spvasm|spirv|foz|zip|tar|tgz|gz|bz2|xz|zst|h|inc)(::|\Z)", re.IGNORECASE
)


def local_store(folder: str) -> StoreFolder | None:
    return StoreFolder(folder, folder) if os.path.lexists(f"{folder}/{MANIFEST}") else None


def remote_store(url: str) -> StoreFolder | None:
    if _NOT_A_FOLDER.search(url.partition("::")[0]):
        return None
    import fsspec

    try:
        system, path = fsspec.core.url_to_fs(url)
        manifest = system.cat_file(posixpath.join(path, MANIFEST))
    except Exception:  # Listing the URL will tell what is wrong with it.
        return None
    # Some web servers answer every request with a page.
    is_store = FORMAT.encode() in manifest[:64] or not path.startswith(("http://", "https://"))
    return StoreFolder(url, path, system) if is_store else None


def passed_over(name: str) -> Notice:
    """For a saved corpus that was met inside a folder, or matched by a glob."""
    return Notice(f"{name}: a saved corpus was passed over; name it directly to open it")


def check_for_lost_manifest(folder: str, prefix: str, origins: Iterable[Origin]) -> None:
    """Without its manifest, a store would pass for a folder that holds no modules."""
    start = f"{prefix}spvnb-binaries-"
    for origin in origins:
        if origin.name.startswith(start) and DATA_FILE.fullmatch(
            name := origin.name[len(prefix) :]
        ):
            raise StoreFolder(folder, folder).damaged(f"it has {name} but no {MANIFEST}")
