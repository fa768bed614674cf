"""Writing a corpus's features for other tools."""

import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal

import numpy as np

from asr.arrays import Array
from asr.corpus.stored import write_htk
from asr.corpus.survey import model_rate
from asr.corpus.utterance import Utterance
from asr.corpus.write import kaldi_table, label_tables
from asr.errors import AsrError, at
from asr.experiment.config import resolve
from asr.experiment.evaluation import training_data
from asr.experiment.fitting import fit
from asr.experiment.inputs import read_inputs
from asr.experiment.layers import Overrides, read_layers
from asr.experiment.out_folder import OutFolder
from asr.inference.file_names import file_stems
from asr.progress import track
from asr.system.dataset import Workshop
from asr.system.frontend import Frontend, Step, arrange
from asr.system.model_file import load_system
from asr.system.pool import Pool
from asr.system.speech import Speaker, Speech, group_speakers
from asr.system.stage import FrameStage

LONGEST = 3 * 3600.0
"""Seconds. An utterance is analysed whole, which takes about 0.7 GB an hour."""

Format = Literal["kaldi", "htk", "npz"]
_BY_SUFFIX: dict[str, Format] = {".ark": "kaldi", ".scp": "kaldi", ".npz": "npz"}
Frames = Iterator[tuple[Utterance, Array]]


def frontend_of(
    source: str, overrides: Overrides, corpus: Sequence[Utterance], workshop: Workshop, allow_commands: bool
) -> Frontend:
    """A model's whole front-end, or a config's, whose corpus is read only if a stage learns from it."""
    if source.endswith(".asr") or (Path(source).is_file() and zipfile.is_zipfile(source)):
        if overrides:
            raise AsrError("--set changes a config, but a model's front-end is fixed")
        return load_system(source).frontend
    config = resolve({"corpus": {}} | read_layers(source, overrides), overrides, source)
    audio, filters, stages = arrange(config.frontend)
    if all(type(stage).fit is FrameStage.fit for stage in stages):
        rate = config.sample_rate or model_rate(corpus)
        return Frontend(rate, Step(audio, audio.prepare(rate)), filters, tuple(map(Step, stages)))
    inputs = read_inputs(config, allow_commands)
    untrained = config.model_copy(update={"train": (), "adapt": ()})
    return fit(untrained, *training_data(inputs, workshop), inputs.rate).system.frontend


def extract(frontend: Frontend, utterances: Sequence[Utterance], pool: Pool, problems: list[str]) -> Frames:
    """Each utterance's frames, normalised with its speaker's. Any with none are added to `problems`."""

    def compute(speaker: Speaker) -> tuple[list[Array], dict[int, str]]:
        speech = Speech(speaker)
        return speech.features(frontend).split(), speech.unreadable

    remedy = f"is over the limit of {LONGEST / 3600:g} hours; cut it with a segments file"
    problems += [f"{u.origin}: '{u.id}' {remedy}" for u in utterances if u.seconds > LONGEST]
    speakers = group_speakers([u for u in utterances if u.seconds <= LONGEST])
    results = zip(speakers, pool.map(compute, speakers), strict=True)
    for speaker, (matrices, unreadable) in track(results, "features", len(speakers)):
        for i, (u, frames) in enumerate(zip(speaker.utterances, matrices, strict=True)):
            if len(frames):
                yield u, frames
            else:
                problems.append(unreadable.get(i, f"{u.origin}: '{u.id}' is shorter than one frame"))


class FeatureFiles:
    """NAME.ark with NAME.scp, or NAME.npz; or else a folder, which is a corpus for `precomputed`."""

    def __init__(self, path: Path, form: Format | None, utterances: Sequence[Utterance]) -> None:
        """Refuses at once if the files cannot be written."""
        named = _BY_SUFFIX.get(path.suffix)
        if named and form and form != named:
            raise AsrError(at(path, None, f"this names a {named} file; for {form}, name a folder"))
        self._form, self._is_corpus = named or form or "kaldi", not named
        self._out = OutFolder(path.parent) if named else OutFolder(path, f"features-{self._form}")
        self._stem = path.stem if named else "feats"
        self._names = {key: f"{stem}.htk" for key, stem in file_stems(u.id for u in utterances).items()}
        data = {"kaldi": [f"{self._stem}.ark"], "npz": [f"{self._stem}.npz"], "htk": [*self._names.values()]}
        self._data, self._listed = data[self._form], named != "npz"
        labels = [*label_tables(utterances), "frame_shift"] * self._is_corpus
        self._out.claim([*self._data, *[f"{self._stem}.scp"] * self._listed, *labels])

    def write(self, frames: Frames, hop_seconds: float) -> int:
        """Returns the number of utterances written."""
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
