"""Writing features for other tools."""

import logging
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal

import numpy as np

from asr.corpus.stored import write_htk
from asr.corpus.utterance import Utterance
from asr.corpus.write import kaldi_ids, kaldi_table, label_tables
from asr.errors import AsrError, at
from asr.inference.features import Frames
from asr.runtime.file_names import file_stems
from asr.runtime.out_folder import OutFolder

log = logging.getLogger(__name__)

Format = Literal["kaldi", "htk", "npz"]
BY_SUFFIX: dict[str, Format] = {".ark": "kaldi", ".scp": "kaldi", ".npz": "npz"}


class FeatureFiles:
    """NAME.ark with NAME.scp, or NAME.npz; or else a folder, which is a corpus for `precomputed`."""

    def __init__(self, path: Path, form: Format | None, utterances: Sequence[Utterance]) -> None:
        """Refuses at once if the files cannot be written."""
        named = BY_SUFFIX.get(path.suffix.lower())
        if named and form and form != named:
            raise AsrError(at(path, None, f"this names a {named} file; for {form}, name a folder"))
        self._form, self._is_corpus = named or form or "kaldi", not named
        self._out = OutFolder(path.parent, "features") if named else OutFolder(path, f"features-{self._form}")
        self._stem = path.stem if named else "feats"
        is_kaldi = self._is_corpus and self._form == "kaldi"
        self._ids = kaldi_ids(utterances) if is_kaldi else {u.id: u.id for u in utterances}
        if any(old != new for old, new in self._ids.items()):
            log.info("Ids take their speaker as a prefix, since Kaldi needs them to sort by speaker.")
        self._names = {key: f"{stem}.htk" for key, stem in file_stems(u.id for u in utterances).items()}
        data = {"kaldi": [f"{self._stem}.ark"], "npz": [f"{self._stem}.npz"], "htk": [*self._names.values()]}
        self._data, self._listed = data[self._form], named != "npz"
        labels = [*label_tables(utterances), "frame_shift"] * self._is_corpus
        self._out.claim([*self._data, *[f"{self._stem}.scp"] * self._listed, *labels])

    def write(self, frames: Frames, hop_seconds: float) -> int:
        """Returns the number of utterances written."""
        frames = ((replace(u, id=self._ids[u.id], speaker=u.speaker or u.id), matrix) for u, matrix in frames)
        writers = {"kaldi": self._ark, "npz": self._npz, "htk": lambda f: self._htk(f, hop_seconds)}
        places = [(u, f"{self._out.path.absolute()}/{name}") for u, name in writers[self._form](frames)]
        if self._listed:
            self._out.write_text(f"{self._stem}.scp", kaldi_table({u.id: [place] for u, place in places}))
        if self._is_corpus:
            tables = label_tables([u for u, _ in places]) | {"frame_shift": f"{hop_seconds:.10g}\n"}
            for name, text in tables.items():
                self._out.write_text(name, text)
            self._out.remove_stale()
        return len(places)

    def _ark(self, frames: Frames) -> Iterator[tuple[Utterance, str]]:
        from kaldiio.matio import write_array

        with self._out.writing(self._data[0]) as path, path.open("wb") as file:
            for u, matrix in frames:
                file.write(f"{u.id} ".encode())
                yield u, f"{self._data[0]}:{file.tell()}"
                write_array(file, matrix)

    def _npz(self, frames: Frames) -> Iterator[tuple[Utterance, str]]:
        with self._out.writing(self._data[0]) as path, zipfile.ZipFile(path, "w") as file:
            for u, matrix in frames:
                with file.open(zipfile.ZipInfo(f"{u.id}.npy"), "w", force_zip64=True) as member:
                    np.lib.format.write_array(member, matrix)
                yield u, f"{self._data[0]}:{u.id}"

    def _htk(self, frames: Frames, hop_seconds: float) -> Iterator[tuple[Utterance, str]]:
        for u, matrix in frames:
            with self._out.writing(self._names[u.id]) as path:
                write_htk(path, matrix, hop_seconds)
            yield u, self._names[u.id]
