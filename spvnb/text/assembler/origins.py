"""The way back from an assembled module to its text: lines for words, and names for ids."""

from dataclasses import dataclass
from itertools import pairwise

from spvnb.binary.decoder import HEADER_WORDS
from spvnb.support.errors import SpirvError, did_you_mean
from spvnb.text.assembler import lexing
from spvnb.text.assembler.encoder import Encoder
from spvnb.text.assembler.id_numbering import Numbering


@dataclass(frozen=True)
class Origins:
    name: str
    text: str
    tokens: list[str]
    numbering: Numbering
    encoder: Encoder

    def as_written(self, error: SpirvError) -> SpirvError:
        """An error about the binary, with the text's names and, for an instruction, its line."""
        cause = self.numbering.with_names(error.cause)
        if error.offset is None:
            return SpirvError(cause, source=self.name)
        return self._error(cause, self.encoder.token_of(error.offset - HEADER_WORDS))

    def undefined_ids(self, most: int) -> list[SpirvError]:
        """The first ids that nothing defines, each at its first use.

        An instruction that is given as raw words may define any id that it mentions.
        """
        tokens = self.tokens
        defined = [word for word, after in pairwise(tokens) if after == "="]
        missing = self.numbering.keys() - defined - self.encoder.raw_ids
        # A number that is near another is no likelier to be meant than one that is far from it.
        names = [word[1:] for word in defined if not word[1:].isdigit()]
        errors: list[SpirvError] = []
        for at, word in enumerate(tokens):
            if word in missing and len(errors) < most:
                missing.remove(word)
                hint = did_you_mean(word[1:], names).replace("mean '", "mean %").replace("'", "")
                errors.append(self._error(f"nothing defines {word}{hint}", at))
        return errors

    def _error(self, cause: str, token: int) -> SpirvError:
        line, column = lexing.place(self.text, token)
        return SpirvError(cause, source=self.name, line=line, column=column)
