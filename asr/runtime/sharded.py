"""One value for each shard, kept in a run's own scratch folder and mapped into memory when it is used."""

import mmap
import pickle
import shutil
import tempfile
import weakref
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class Cell(Generic[T]):
    """The value's structure stays here, in memory. Only the bytes of its arrays are in the file."""

    structure: bytes
    path: Path
    spans: tuple[tuple[int, int], ...]

    @classmethod
    def write(cls, value: T, folder: Path) -> "Cell[T]":
        buffers: list[pickle.PickleBuffer] = []
        structure, spans = pickle.dumps(value, 5, buffer_callback=buffers.append), []
        with tempfile.NamedTemporaryFile(dir=folder, delete=False) as file:
            for buffer in buffers:
                file.write(bytes(-file.tell() % 64))
                spans.append((file.tell(), file.tell() + file.write(buffer.raw())))
            file.write(b"\0")  # an empty file cannot be mapped
        return cls(structure, Path(file.name), tuple(spans))

    def load(self) -> T:
        with self.path.open("rb") as file:
            view = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY))
        return pickle.loads(self.structure, buffers=[view[start:stop] for start, stop in self.spans])


class Sharded(Generic[T]):
    """A value for each shard. Its files are removed when the process that made it lets go of it."""

    def __init__(self, scratch: Path) -> None:
        self.folder = Path(tempfile.mkdtemp(dir=scratch))
        self.cells: list[Cell[T]] = []
        weakref.finalize(self, shutil.rmtree, self.folder, ignore_errors=True)

    def __getitem__(self, shard: int) -> T:
        return self.cells[shard].load()


def loaded(value: Any) -> Any:
    return value.load() if isinstance(value, Cell) else value
