"""`Upload`: a button that brings files from the browser to the kernel, a piece at a time.

Jupyter's server closes the connection on a message of over 10 MiB. So the browser joins the files
into one stream, after a JSON list of their names and sizes, and the kernel asks for each piece.
"""

import io
import json
from collections.abc import Callable
from dataclasses import dataclass, field

import traitlets

from spvnb.views.core.html import format_bytes
from spvnb.widgets.scripted import Scripted, script

PIECE_BYTES = 1 << 20
MOST_BYTES = 512 << 20
"""The kernel holds the files and their modules in memory, and a mistaken choice must not end it."""


@dataclass
class _Transfer:
    key: str
    listing_size: int
    size: int
    stream: io.BytesIO = field(default_factory=io.BytesIO)

    def files(self) -> dict[str, bytes]:
        self.stream.seek(0)
        files: dict[str, bytes] = {}
        for name, size in json.loads(self.stream.read(self.listing_size)):
            # Files from different folders can share a name. The suffix must stay as it is.
            unique, copy = name, 1
            while unique in files:
                copy += 1
                unique = f"{copy}/{name}"
            files[unique] = self.stream.read(size)
        self.stream.close()
        return files


class Upload(Scripted):
    """Gives `action` the chosen files by name. A new choice replaces one that is under way."""

    _esm = script("upload")
    description = traitlets.Unicode("Upload").tag(sync=True)
    hint = traitlets.Unicode().tag(sync=True)

    def __init__(self, hint: str, action: Callable[[dict[str, bytes]], object]) -> None:
        super().__init__(hint=hint)
        self._action = action
        self._transfer: _Transfer | None = None

    def on_begin(self, key: str, listing_size: int, files_size: int) -> None:
        self._transfer = None
        if files_size > MOST_BYTES:
            refusal = (
                f"That is {format_bytes(files_size)}, and an upload holds at most "
                f"{MOST_BYTES >> 20} MiB. Give larger files to spvnb.load."
            )
            self.send({"key": key, "problem": refusal})
        else:
            self._transfer = _Transfer(key, listing_size, listing_size + files_size)
            self._ask(self._transfer)

    def on_piece(self, key: str, start: int, buffers: list[memoryview]) -> None:
        transfer = self._transfer
        if transfer is None or (key, start) != (transfer.key, transfer.stream.tell()):
            return
        transfer.stream.write(buffers[0])
        if transfer.stream.tell() < transfer.size:
            self._ask(transfer)
            return
        self._transfer = None
        try:
            self._action(transfer.files())
        except BaseException as error:
            # Jupyter puts a widget's traceback in a log that few users open.
            self.send({"key": key, "problem": f"The files could not be opened: {error!r}"})
            raise
        self.send({"key": key})

    def _ask(self, transfer: _Transfer) -> None:
        start = transfer.stream.tell()
        end = min(start + PIECE_BYTES, transfer.size)
        self.send({"key": transfer.key, "piece": [start, end]})
