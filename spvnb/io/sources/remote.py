"""Listing and opening URLs. fsspec is imported only when there is one."""

import posixpath
import re
from typing import IO, Any, cast
from urllib.parse import unquote, urlsplit

from spvnb.io.sources.folders import WILDCARD
from spvnb.io.sources.model import Choice, Origin, Remote
from spvnb.io.sources.names import printable
from spvnb.io.sources.saved import MANIFEST, passed_over
from spvnb.support.errors import SpirvError, reason
from spvnb.support.files import is_scratch

URL = re.compile(r"([A-Za-z][\w+.-]+::)*[A-Za-z][\w+.-]+://")


def url_parts(url: str) -> list[str]:
    """The steps of the path to the file or folder that a URL starts from."""
    if _is_web(url):
        path = unquote(urlsplit(url).netloc.rpartition("@")[2] + urlsplit(url).path)
    else:
        path = "/".join(link.partition("://")[2] or link for link in reversed(url.split("::")))
    return [part for part in _before_wildcard(path).split("/") if part] or ["url"]


def list_url(url: str, name: str, alone: bool, carve: bool) -> list[Origin]:
    """The files at a URL, whose root is called `name`."""
    import fsspec

    try:
        system, path = fsspec.core.url_to_fs(url)
        # A web server cannot be asked what a URL is, and `?` there starts a query.
        if _is_web(path):
            is_glob = "*" in urlsplit(path).path
            is_folder = urlsplit(path).path.endswith("/")
            if not is_glob and not is_folder:
                system.info(path)
        else:
            is_glob = bool(WILDCARD.search(path)) and not system.exists(path)
            is_folder = not is_glob and (not path or system.info(path)["type"] == "directory")
        if not is_glob and not is_folder:
            return [Origin(name, Remote(system, path), Choice.NAMED, carve, alone)]
        files = _matches(system, path) if is_glob else _below(system, path)
    except FileNotFoundError as error:
        detail = f" ({reason(error.__cause__)})" if isinstance(error.__cause__, Exception) else ""
        raise SpirvError(f"no such file or folder{detail}", source=url) from error
    except Exception as error:  # each file system has errors of its own
        raise SpirvError(f"cannot open: {reason(error)}", source=url) from error
    if is_glob and not files:
        raise SpirvError("no file matches this pattern", source=url)
    base = _before_wildcard(path) if is_glob else path
    return _origins(system, files, base.rstrip("/"), "" if alone else f"{name}/", carve)


def open_remote(remote: Remote) -> IO[bytes]:
    # Block size 0 is one plain GET, which works on servers that know no ranges.
    options = {"block_size": 0} if _is_web(remote.path) else {}
    return cast(IO[bytes], remote.system.open(remote.path, "rb", **options))


def _is_web(url: str) -> bool:
    return url.startswith(("http://", "https://"))


def _before_wildcard(path: str) -> str:
    wildcard = WILDCARD.search(path)
    return posixpath.dirname(path[: wildcard.start()]) if wildcard else path


def _below(system: Any, folder: str) -> dict[str, Choice]:
    return dict.fromkeys(system.find(folder), Choice.WALKED)


def _matches(system: Any, pattern: str) -> dict[str, Choice]:
    files: dict[str, Choice] = {}
    for path, details in sorted(system.glob(pattern, detail=True).items()):
        if details["type"] == "directory":
            files |= _below(system, path)
        else:
            files[path] = Choice.MATCHED
    return files


def _origins(
    system: Any, files: dict[str, Choice], base: str, prefix: str, carve: bool
) -> list[Origin]:
    def name(path: str) -> str:
        below = path.removeprefix(base).strip("/")
        return printable(prefix + (unquote(below) if _is_web(path) else below))

    marked = (path for path in files if posixpath.basename(path) == MANIFEST)
    stores = tuple(path.removesuffix(MANIFEST) for path in marked)
    origins = [Origin(name(store), passed_over(store)) for store in stores]
    return origins + [
        Origin(name(path), Remote(system, path), choice, carve)
        for path, choice in files.items()
        if not (path.startswith(stores) or is_scratch(path))
    ]
