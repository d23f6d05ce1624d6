"""`Tokens`: modules as integer arrays for a language model, and the way back."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from spvnb.api.base import Modules, chained
from spvnb.api.module import Module
from spvnb.binary.batch import Batch
from spvnb.grammar import current_headers
from spvnb.io.loading.contents import Contents
from spvnb.io.loading.selecting import no_such_module
from spvnb.io.loading.summary import NAME_COLUMN
from spvnb.io.store import tokens as store
from spvnb.support.errors import SpirvError
from spvnb.support.files import StrPath
from spvnb.support.pandas_compat import STR
from spvnb.transform.tokens import vocabulary
from spvnb.transform.tokens.decoding import checked_tokens, decode
from spvnb.transform.tokens.encoding import Integers, TokenArray, encode
from spvnb.transform.tokens.vocabulary import token_set
from spvnb.views.core.html import plural

_Part = tuple[TokenArray, Integers, list[str], pd.DataFrame]
_LINE_STARTS = (vocabulary.BEGIN, vocabulary.END, vocabulary.OPCODE, vocabulary.INSTRUCTION)
_LINE_STARTS_OF_SETTINGS = range(vocabulary.BOUND, vocabulary.SWAPPED + 1)


class Tokens:
    """Modules as arrays of integers for a language model, from `corpus.tokens()`.

    It is a sequence of arrays, one for each module. `tokens[name]` or `tokens[place]` is a module's
    array, from `begin` to `end`.

    Examples
    --------
    >>> tokens = spvnb.examples().tokens()
    >>> array = tokens["teaching/minimal.comp.spv"]
    >>> len(array), tokens.vocabulary[array[0]], tokens.vocabulary[array[1]]
    (283, '<begin>', 'Version.1.3')
    """

    pad, begin, end, mask = vocabulary.PAD, vocabulary.BEGIN, vocabulary.END, vocabulary.MASKED
    """Tokens 0 to 3. No module has `pad` or `mask`, which are there for training."""

    def __init__(self, tokenized: store.Tokenized, headers: str | None) -> None:
        self._tokenized, self._headers = tokenized, headers

    def __len__(self) -> int:
        return len(self._tokenized.names)

    def __iter__(self) -> Iterator[TokenArray]:
        return map(self.__getitem__, range(len(self)))

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and name in self._places

    def __getitem__(self, key: str | int) -> TokenArray:
        """The tokens of the module of this name, or at this place in the order. Read-only."""
        place, offsets = self._place_of(key), self._tokenized.offsets
        return self.flat[offsets[place] : offsets[place + 1]]

    def _ipython_key_completions_(self) -> list[str]:
        return self.names

    def __repr__(self) -> str:
        held = f"{plural(len(self), 'module')}, {plural(len(self.flat), 'token')}"
        ids = "relative" if self.relative else "absolute"
        return f"<spvnb.Tokens of {held}, {ids} ids, vocabulary {self.version}>"

    @property
    def flat(self) -> TokenArray:
        """The tokens of all modules, one after another, as `uint16`. Read-only."""
        return _read_only(self._tokenized.flat)

    @property
    def offsets(self) -> Integers:
        """Where each module begins in `flat`, and then the length of `flat`. Read-only.

        Examples
        --------
        >>> tokens = spvnb.examples().tokens()
        >>> tokens.offsets[:3].tolist(), len(tokens[0])
        ([0, 2585, 4383], 2585)
        """
        return _read_only(self._tokenized.offsets)

    @property
    def names(self) -> list[str]:
        """The modules' names, in order."""
        return list(self._tokenized.names)

    @property
    def modules(self) -> pd.DataFrame:
        """One row per module, indexed by name, with the columns that you or the source gave it."""
        names = pd.Index(self._tokenized.names, dtype=STR, name=NAME_COLUMN)
        return self._tokenized.extras.set_axis(names)

    @property
    def relative(self) -> bool:
        """Whether ids were made relative."""
        return self._tokenized.relative

    @property
    def version(self) -> int:
        """The version of the vocabulary. What a version's tokens mean never changes."""
        return vocabulary.VERSION

    @property
    def vocabulary(self) -> tuple[str, ...]:
        """Each token's name, such as "OpLoad". Names are unique, and have no spaces."""
        return token_set().names

    @property
    def counts(self) -> pd.DataFrame:
        """One row per `token` of the vocabulary: its `name`, its `kind`, and its `count` here.

        Examples
        --------
        >>> counts = spvnb.examples().tokens().counts
        >>> counts[counts.kind == "opcode"].nlargest(3, "count")
                     name    kind  count
        token
        4621       OpName  opcode   3027
        4670       OpLoad  opcode   2717
        4680   OpDecorate  opcode   2201
        """
        known, flat = token_set(), self.flat
        counts = np.zeros(len(known.names), np.int64)
        for piece in np.array_split(flat, 1 + (len(flat) >> 20)):  # bincount widens its input
            counts += np.bincount(piece, minlength=len(counts))
        columns = {
            "name": pd.array(known.names, dtype=STR),
            "kind": pd.Categorical(pd.array(known.kinds, dtype=STR)),
            "count": counts,
        }
        return pd.DataFrame(columns).rename_axis("token")

    def module(self, name: str | int) -> Module:
        """Turn one module's tokens back into the module, with exactly the bytes that it had.

        Parameters
        ----------
        name : str or int
            Its name, or its place in the order.

        Returns
        -------
        Module
            It has its name and its own columns again.

        Examples
        --------
        >>> corpus, name = spvnb.examples(), "glsl/pbr.frag.spv"
        >>> corpus.tokens().module(name).to_bytes() == corpus[name].to_bytes()
        True
        """
        place = self._place_of(name)
        batch = decode(self._tokenized.names[place], self[place], self._headers)
        return Module(Contents([batch], self._tokenized.extras.iloc[place : place + 1]))

    @staticmethod
    def decode(sequence: ArrayLike, *, name: str = "<tokens>") -> Module:
        """Make the module that any tokens spell, such as those that a model sampled.

        Parameters
        ----------
        sequence : array-like of int
            Tokens from `begin` to `end`, with ids of either kind, and any `pad` around them.
        name : str, default "<tokens>"
            What to call the module.

        Returns
        -------
        Module
            It may still be invalid: ask its `validate()`.

        Raises
        ------
        SpirvError
            If the tokens spell no module. It names the first at fault.

        Examples
        --------
        >>> sampled = spvnb.examples().tokens()["teaching/minimal.comp.spv"].tolist()
        >>> spvnb.Tokens.decode(sampled, name="sampled")
        <spvnb.Module 'sampled': GLCompute, 25 instructions, 536 bytes>
        """
        return Module(Contents.of(decode(name, sequence, current_headers())))

    @staticmethod
    def spell(sequence: ArrayLike) -> str:
        """Spell any tokens by name, with a line for each instruction.

        Parameters
        ----------
        sequence : array-like of int
            The tokens. They need make no sense.

        Returns
        -------
        str
            Their names in `vocabulary`.

        Examples
        --------
        >>> tokens = spvnb.examples().tokens()
        >>> spvnb.Tokens.spell(tokens["glsl/pbr.frag.spv"]).splitlines()[1]
        'OpCapability Capability.Shader'
        """
        tokens, known = checked_tokens(sequence), token_set()
        breaks = np.isin(known.actions[tokens], [*_LINE_STARTS, *_LINE_STARTS_OF_SETTINGS])
        breaks[1:] &= tokens[:-1] != vocabulary.EMBEDDED
        pairs = zip(breaks.tolist(), tokens.tolist(), strict=True)
        return "".join(("\n" if new else " ") + known.names[token] for new, token in pairs)[1:]

    def save(self, path: StrPath) -> None:
        """Write the tokens, the names and `modules` to a file.

        `spvnb.read_tokens` opens it, in this and every later release.

        Parameters
        ----------
        path : str or os.PathLike
            The file, whose name ends in `.npz` or `.parquet`.

        Examples
        --------
        >>> spvnb.examples().tokens().save("train.npz")
        >>> spvnb.read_tokens("train.npz")
        <spvnb.Tokens of 196 modules, 211,046 tokens, absolute ids, vocabulary 1>
        """
        store.write_tokens(path, self._tokenized)

    @cached_property
    def _places(self) -> dict[str, int]:
        return {name: place for place, name in enumerate(self._tokenized.names)}

    def _place_of(self, key: object) -> int:
        if isinstance(key, str):
            if key not in self._places:
                raise no_such_module(key, self._tokenized.names, ())
            return self._places[key]
        if not isinstance(key, int | np.integer):
            raise TypeError(f"tokens are indexed by a name, not a {type(key).__name__}; see flat")
        if not -len(self) <= key < len(self):
            raise IndexError(f"there is no module {key} in tokens of {len(self):,}")
        return int(key) % len(self)


def read_tokens(path: StrPath) -> Tokens:
    """Open the tokens that `Tokens.save` wrote.

    Parameters
    ----------
    path : str or os.PathLike
        The `.npz` or `.parquet` file.

    Returns
    -------
    Tokens
        As they were saved, with the modules' names and columns.

    Examples
    --------
    >>> spvnb.examples().tokens().save("train.parquet")
    >>> spvnb.read_tokens("train.parquet").module("glsl/pbr.frag.spv")
    <spvnb.Module 'glsl/pbr.frag.spv': Fragment, 560 instructions, 9,688 bytes>
    """
    return Tokens(store.read_tokens(path), current_headers())


def tokenize(modules: Modules[Any], relative: bool) -> Tokens:
    if not isinstance(relative, bool | np.bool_):
        raise SpirvError(f"relative must be True or False, not {relative!r}")
    parts = modules._reduce(partial(_encode, bool(relative)), chained)
    arrays, lengths, names, extras = zip(*parts, strict=True)
    tokenized = store.Tokenized(
        np.concatenate(arrays),
        np.cumsum(np.concatenate([[0], *lengths])),
        chained(names),
        pd.concat(extras, ignore_index=True),
        bool(relative),
    )
    return Tokens(tokenized, modules._headers)


def _encode(relative: bool, batch: Batch, extras: pd.DataFrame) -> list[_Part]:
    return [(*encode(batch, relative), batch.names, extras)]


def _read_only(array: NDArray[Any]) -> NDArray[Any]:
    view = array.view()
    view.flags.writeable = False
    return view
