"""What a Vulkan Profiles JSON guarantees, of one device or of a class of devices."""

import json
import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from spvnb.grammar.vulkan import NEWEST_SPIRV_MINOR, core_name, registry
from spvnb.support.errors import NotFoundError, SpirvError, did_you_mean, reason
from spvnb.support.files import StrPath

Profile = StrPath | Mapping[str, Any]
_Stated = dict[str, bool]
"""Whether it offers each thing that it speaks of, by the names of `Way.parts`."""


def offered_by(profile: Profile, name: str | None = None) -> frozenset[str]:
    """The versions, extensions, features, properties and bits, by the names of `Way.parts`."""
    if isinstance(profile, Mapping):
        return _Document(profile, "profile").offered(name)
    if not isinstance(profile, str | os.PathLike):
        raise TypeError(f"a profile is a path or a dict, not a {type(profile).__name__}")
    source = os.fspath(profile)
    try:
        document = json.loads(Path(source).expanduser().read_bytes())
    except OSError as error:
        hint = "a profile is a JSON file, such as `vulkaninfo --json` writes"
        raise SpirvError(f"cannot be read: {reason(error)}; {hint}", source=source) from None
    except json.JSONDecodeError as error:
        cause = f"is not JSON: {error.msg}"
        raise SpirvError(cause, source=source, line=error.lineno, column=error.colno) from None
    except (ValueError, RecursionError) as error:
        raise SpirvError(f"is not JSON: {error}", source=source) from None
    return _Document(document, source).offered(name)


class _Document:
    def __init__(self, document: Any, source: str) -> None:
        self._source = source
        if not isinstance(document, Mapping) or not document.get("profiles"):
            cause = "has no 'profiles', so it is not what `vulkaninfo --json` writes"
            raise SpirvError(cause, source=source)
        self._profiles = self._field(document, "profiles", Mapping)
        self._blocks = self._field(document, "capabilities", Mapping)

    def _field(self, owner: Mapping[str, Any], key: str, kind: type) -> Any:
        """An object or an array, which is empty if it is absent."""
        value = owner.get(key, [] if kind is list else {})
        if not isinstance(value, kind):
            wanted = "an array" if kind is list else "an object"
            raise SpirvError(f"{key!r} should be {wanted}", source=self._source)
        return value

    def _named(self, owner: Mapping[str, Any], name: Any, noun: str) -> Any:
        if not isinstance(name, str) or name not in owner:
            hint = did_you_mean(str(name), owner)
            raise NotFoundError(f"has no {noun} {name!r}{hint}", source=self._source)
        return self._field(owner, name, Mapping)

    def offered(self, name: str | None) -> frozenset[str]:
        if name is None and len(self._profiles) > 1:
            cause = f"has several profiles, so choose one with name=: {', '.join(self._profiles)}"
            raise SpirvError(cause, source=self._source)
        stated: _Stated = {}
        names = [next(iter(self._profiles)) if name is None else name]
        for each in names:  # It grows by the profiles that these build on.
            profile = self._named(self._profiles, each, "profile")
            names += [base for base in self._field(profile, "profiles", list) if base not in names]
            _add(stated, self._versions(each, profile))
            for choice in self._field(profile, "capabilities", list):
                _add(stated, self._common(choice if isinstance(choice, list) else [choice]))
        for provider, features in registry().mandatory.items():
            if stated.get(provider) or stated.get(core_name(provider)):
                stated = dict.fromkeys(features, True) | stated
        return frozenset(key for key, is_offered in stated.items() if is_offered)

    def _versions(self, name: str, profile: Mapping[str, Any]) -> _Stated:
        found = re.match(r"(\d{1,9})\.(\d{1,9})", str(profile.get("api-version")))
        if not found:
            cause = f"the profile {name!r} needs an 'api-version', such as \"1.3.230\""
            raise SpirvError(cause, source=self._source)
        newest = [int(number) for number in found.groups()]
        return {
            core_name(core): [int(number) for number in core.split(".")] <= newest
            for core in NEWEST_SPIRV_MINOR
        }

    def _common(self, names: list[Any]) -> _Stated:
        """A device may have any one of these blocks, so only what they all say is certain."""
        blocks = [self._block(self._named(self._blocks, name, "capabilities")) for name in names]
        return dict(set.intersection(*[set(block.items()) for block in blocks] or [set()]))

    def _block(self, block: Mapping[str, Any]) -> _Stated:
        stated = dict.fromkeys(self._field(block, "extensions", Mapping), True)
        structs = dict(self._structs(block))
        for name, places in registry().places.items():
            for struct, member in places:
                if member in structs.get(struct, ()):
                    _add(stated, self._member(name, structs[struct][member]))
        return stated

    def _structs(self, block: Mapping[str, Any]) -> Iterator[tuple[str, Mapping[str, Any]]]:
        for section in ("features", "properties"):
            structs = self._field(block, section, Mapping)
            for name in structs:
                struct = self._field(structs, name, Mapping)
                if name.startswith("VkPhysicalDeviceFeatures2"):
                    yield "VkPhysicalDeviceFeatures", self._field(struct, "features", Mapping)
                else:
                    yield name, struct

    def _member(self, name: str, value: Any) -> _Stated:
        bits = registry().bits
        if isinstance(value, list):
            mask = sum({bits.get(str(bit), 0) for bit in value})
        elif isinstance(value, int):
            mask = value
        else:
            raise SpirvError(f"{name!r} cannot be {value!r:.40}", source=self._source)
        if name == "subgroupSupportedOperations":
            return {bit: bool(mask & flag) for bit, flag in bits.items()}
        return {name: bool(mask)}


def _add(stated: _Stated, more: _Stated) -> None:
    stated.update(
        {name: is_offered or stated.get(name, False) for name, is_offered in more.items()}
    )
