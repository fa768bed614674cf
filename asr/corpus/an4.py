"""CMU's AN4 corpus: a local copy, or one download."""

import hashlib
import logging
import os
import tarfile
import zlib
from collections.abc import Generator
from contextlib import closing
from gzip import BadGzipFile
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from asr.errors import AsrError
from asr.runtime.progress import track

URL = "https://github.com/cmusphinx/an4/archive/b567d132f43304e70a2b2eca6077f22255311812.tar.gz"
SHA256 = "cc99deaec6b984e77a4eca64882ff1172d6dc38ec1d3eed8c88c8ab00efea97e"
"""The `checksum` of the extracted files: the archive's own bytes may change."""

_LISTS = ("etc/an4_train.fileids", "etc/an4_test.fileids")
_TEXTS = (*_LISTS, "etc/an4_train.transcription", "etc/an4_test.transcription", "etc/an4.dic", "etc/an4.lm")
_MAX_UNPACKED_BYTES = 1 << 30
_REMEDY = "Try again, or unpack the archive yourself as a folder `an4` and set ASR_DATA to its parent"

log = logging.getLogger(__name__)


def locate_an4(download_to: Path) -> Path:
    """`$ASR_DATA/an4` if it exists, or else `download_to/an4`, which is downloaded the first time."""
    if (data := os.environ.get("ASR_DATA")) and (local := Path(data).expanduser() / "an4").is_dir():
        return local
    target = download_to / "an4"
    if target.is_dir():
        return target
    from filelock import FileLock

    try:
        download_to.mkdir(parents=True, exist_ok=True)
        with FileLock(download_to / "an4.lock"):
            if not target.is_dir():
                with TemporaryDirectory(dir=download_to, prefix="an4-partial-") as scratch:
                    _unpack(_download(Path(scratch)), Path(scratch) / "an4").rename(target)
    except OSError as error:
        raise AsrError(f"AN4 cannot be saved in {download_to} ({error.strerror}). {_REMEDY}") from None
    return target


def checksum(root: Path) -> str:
    """One SHA-256 over the lists, transcripts, dictionary, language model and all listed audio."""
    audio = [f"wav/{name}.wav" for listing in _LISTS for name in (root / listing).read_text("ascii").split()]
    digests = (hashlib.sha256((root / name).read_bytes()).digest() for name in (*_TEXTS, *audio))
    return hashlib.sha256(b"".join(digests)).hexdigest()


class _Bar:
    """What pooch asks of a progress bar, counted in whole megabytes."""

    total = 0  # pooch sets this to the size in bytes, if the server tells it

    def __init__(self) -> None:
        self._bytes = 0
        self._megabytes = self._steps()

    def _steps(self) -> Generator[int, None, None]:
        yield from track(count(), "Downloading AN4", total=(self.total >> 20) or None)

    def update(self, size: int) -> None:
        for _ in range(self._bytes >> 20, (self._bytes + size) >> 20):
            next(self._megabytes, None)
        self._bytes += size

    def close(self) -> None:
        self._megabytes.close()

    reset = close


def _download(folder: Path) -> Path:
    import pooch

    log.info("Downloading AN4, once, from %s", URL)
    archive = folder / "an4.tar.gz"
    with archive.open("wb") as file, closing(_Bar()) as bar:
        try:
            pooch.HTTPDownloader(progressbar=bar, chunk_size=1 << 16, timeout=30)(URL, file, None)
        except OSError as error:  # the base of all of requests' errors
            cause = error.strerror or type(error).__name__
            raise AsrError(
                f"AN4 could not be fetched from {URL} ({cause}); are you online? {_REMEDY}"
            ) from None
    return archive


def _unpack(archive: Path, root: Path) -> Path:
    """Write out plain files only, and only below `root`, then verify them."""
    size = 0
    try:
        with tarfile.open(archive, "r:gz") as tar:
            for member in tar:
                parts = member.name.split("/")[1:]  # below an4-<commit>/
                if (size := size + member.size) > _MAX_UNPACKED_BYTES:
                    raise tarfile.TarError
                path = root.joinpath(*parts).resolve()
                wanted = member.isfile() and parts[:1] in (["etc"], ["wav"], ["LICENSE"])
                if wanted and path.is_relative_to(root.resolve()) and (content := tar.extractfile(member)):
                    path.parent.mkdir(parents=True, exist_ok=True)
                    path.write_bytes(content.read())
        intact = checksum(root) == SHA256
    except (tarfile.TarError, EOFError, zlib.error, BadGzipFile, FileNotFoundError, ValueError):
        intact = False
    if not intact:
        raise AsrError(f"the download from {URL} is damaged, or is not the AN4 that was expected. {_REMEDY}")
    return root
