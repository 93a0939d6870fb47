"""Arrays put aside in a temporary file, and mapped back only while they are in use.

The file has no name, so the system removes it however the process ends.
"""

import mmap
import pickle
import tempfile
import threading
import weakref
from dataclasses import dataclass
from typing import Any, BinaryIO

from maxmargin._temporary import naming_the_temporary_folder

_ALIGNMENT = 64


@dataclass(frozen=True)
class Shelved:
    shelf: "Shelf"  # keeps the file open
    outline: bytes  # the value without its arrays' contents, which never leaves memory
    start: int
    spans: list[slice]  # of the arrays, from `start`

    def load(self) -> Any:
        contents = memoryview(self.shelf.mapped(self.start, self.spans[-1].stop))
        return pickle.loads(self.outline, buffers=[contents[span] for span in self.spans])


class Shelf:
    """The first `in_memory` bytes are not written at all."""

    def __init__(self, in_memory: int) -> None:
        self._room = in_memory
        self._file: BinaryIO | None = None
        self._end = 0
        self._lock = threading.Lock()

    def put(self, value: Any) -> Any:
        """The value itself, or a `Shelved` that loads it."""
        buffers: list[pickle.PickleBuffer] = []
        outline = pickle.dumps(value, protocol=5, buffer_callback=buffers.append)
        contents = [buffer.raw() for buffer in buffers]
        size = sum(map(len, contents))
        with self._lock:
            if size <= self._room:
                self._room -= size
                return value
            with naming_the_temporary_folder():
                return Shelved(self, outline, *self._write(contents))

    def mapped(self, start: int, length: int) -> mmap.mmap:
        assert self._file is not None
        return mmap.mmap(self._file.fileno(), length, offset=start, access=mmap.ACCESS_READ)

    def _write(self, contents: list[memoryview]) -> tuple[int, list[slice]]:
        if self._file is None:
            # Unbuffered, so that a full disk is met here and not again on closing.
            self._file = tempfile.TemporaryFile(buffering=0, prefix="maxmargin-")  # noqa: SIM115
            weakref.finalize(self, self._file.close)
        start = self._end = _rounded_up(self._end, mmap.ALLOCATIONGRANULARITY)
        spans = []
        for content in contents:
            if len(content):
                self._end = self._file.seek(_rounded_up(self._end, _ALIGNMENT))
            spans.append(slice(self._end - start, self._end - start + len(content)))
            while len(content):
                written = self._file.write(content)
                content, self._end = content[written:], self._end + written
        return start, spans


def _rounded_up(size: int, unit: int) -> int:
    return -(-size // unit) * unit
