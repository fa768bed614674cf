"""Arrays that are set aside and read back, in a temporary file once they outgrow a little memory."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, NamedTuple

import numpy as np

from asr.arrays import Array
from asr.errors import AsrError

_IN_MEMORY = 1 << 26


class Spooled(NamedTuple):
    file: IO[bytes]
    offset: int
    length: int
    dtype: np.dtype

    def read(self, start: int = 0, stop: int | None = None) -> Array:
        """Elements start:stop, read-only."""
        size = self.dtype.itemsize
        self.file.seek(self.offset + start * size)
        stop = self.length if stop is None else stop
        return np.frombuffer(self.file.read((stop - start) * size), self.dtype)


class Spool(NamedTuple):
    file: IO[bytes]

    def add(self, vector: Array) -> Spooled:
        offset = self.file.seek(0, 2)
        try:
            self.file.write(vector.tobytes())
            self.file.flush()
        except OSError as error:
            problem = f"a temporary file in {tempfile.gettempdir()} cannot be written ({error.strerror})"
            raise AsrError(f"{problem}; make room there, or set TMPDIR to another folder") from None
        return Spooled(self.file, offset, len(vector), vector.dtype)


@contextmanager
def spool() -> Iterator[Spool]:
    with tempfile.SpooledTemporaryFile(_IN_MEMORY) as file:
        yield Spool(file)
