"""A trained model, ready for use."""

from __future__ import annotations

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from importlib.util import find_spec
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from threadpoolctl import threadpool_limits

from asr.arrays import Array
from asr.corpus.audio import to_mono_rate
from asr.corpus.quality import describe, measure_array
from asr.corpus.reading import words_of
from asr.corpus.utterance import AudioSource, Utterance
from asr.errors import AsrError
from asr.inference.aligner import Aligner
from asr.inference.dispatch import Dispatcher
from asr.inference.inspection import Inspection
from asr.inference.keywords import LEAST_SCORE, Keywords
from asr.inference.live import Stream
from asr.inference.results import Interval, Transcript
from asr.inference.sources import usable, warn_of_narrow_band
from asr.inference.swapping import Language, with_language, with_lexicon, word_graph_of
from asr.inference.transcriber import Transcriber, Wanted
from asr.runtime.display import Summarised, Summary
from asr.runtime.pool import Threads
from asr.segmentation.conditioning import levelled
from asr.segmentation.recordings import Recordings
from asr.system.model_file import load_system, save_system
from asr.system.recogniser import Recogniser
from asr.system.registry import load_plugin
from asr.system.system import System

if TYPE_CHECKING:
    from hmmlearn.hmm import GMMHMM

log = logging.getLogger(__name__)

File = str | PathLike[str]
Audio = Array | File
"""A file, or samples: (samples,), (samples, channels) or (channels, samples), floating-point or integer."""


def load(path: File, *, plugins: Iterable[File] = (), jobs: int | None = None) -> Model:
    """Open a model file. `plugins` are the Python files that define any stages of your own that it uses."""
    for plugin in plugins:
        load_plugin(Path(plugin))
    return Model(load_system(path), jobs)


class Model(Summarised):
    """Immutable, and safe to share between threads. `jobs` threads share the speakers of long work."""

    def __init__(self, system: System, jobs: int | None = None) -> None:
        self.system, self._pool = system, Threads.of(jobs)

    def _summary(self) -> Summary:
        return self.system._summary()._replace(title="GMM/HMM model")

    @property
    def rate(self) -> int:
        """Audio at any other rate is resampled to this."""
        return self.system.frontend.rate

    def save(self, path: File) -> None:
        save_system(self.system, path)

    def using(
        self,
        *,
        lm: Language | None = None,
        words: File | Sequence[str] | None = None,
        loop: bool = False,
        lexicon: File | None = None,
        language: str | None = None,
        g2p: bool | None = None,
        reject: bool | None = None,
    ) -> Model:
        """With another ARPA model or JSGF grammar, or a list of words or phrases (several, if `loop`).

        A lexicon's words are added to the model's, and replace its pronunciations of them. `language`, a
        code such as `en`, is that in which numerals are spelt out.
        `g2p` says whether other words are guessed, and `reject` whether noise and speech outside a grammar
        get no words.
        """
        system = self.system if lexicon is None else with_lexicon(self.system, Path(lexicon))
        if g2p is not None:
            kept = system.lexicon if g2p else system.lexicon.without_guesses()
            system = replace(system, lexicon=kept, text=replace(system.text, g2p=g2p))
        if reject is not None:
            system = replace(system, decode=system.decode.model_copy(update={"reject": reject}))
        system = replace(system, text=system.text.in_language(language))
        return Model(with_language(system, lm, words, loop), self._pool.jobs)

    def transcribe(
        self,
        audio: Audio,
        rate: int | None = None,
        *,
        confidence: bool = True,
        nbest: int = 0,
        lattice: bool = False,
        rescore: Language | None = None,
    ) -> Transcript:
        """The words of a recording of any length. An array needs its sample rate."""
        wanted = Wanted(
            confidence, nbest, lattice, None if rescore is None else word_graph_of(rescore, searched=False)
        )
        utterance, dispatcher = self._one(audio, rate)
        return _whole(Transcriber(self._recogniser, dispatcher, wanted).transcribe([utterance]))

    def find_keywords(
        self,
        audio: Audio,
        keywords: File | Sequence[str],
        rate: int | None = None,
        *,
        min_score: float = LEAST_SCORE,
    ) -> list[Interval]:
        """Where the phrases of a list or a file are said, in order of time. A `confidence` is a score."""
        wanted = Wanted(keywords=Keywords.of(self.system, keywords, min_score))
        utterance, dispatcher = self._one(audio, rate)
        return _whole(Transcriber(self._recogniser, dispatcher, wanted).transcribe([utterance])).keywords

    def align(self, audio: Audio, text: str | Sequence[str], rate: int | None = None) -> Transcript:
        """The times of a transcript's words and phones, in a recording of any length."""
        utterance, dispatcher = self._one(audio, rate)
        words = words_of(text if isinstance(text, str) else " ".join(text))
        return _whole(Aligner(self.system, dispatcher).align([replace(utterance, words=words)]))

    def transcribe_all(
        self, utterances: Sequence[Utterance], wanted: Wanted | None = None
    ) -> Iterator[Transcript]:
        """Of a corpus, as they are done, adapted to each speaker. One that fails has a `problem`."""
        transcriber = Transcriber(self._recogniser, self._dispatcher(), wanted or Wanted())
        found, failed = usable(utterances, self.rate)
        yield from failed
        yield from _single_threaded(transcriber.transcribe(found))

    def align_all(self, utterances: Sequence[Utterance]) -> Iterator[Transcript]:
        """As `transcribe_all`, against the corpus's transcripts."""
        for u in (u for u in utterances if u.words is None):
            yield Transcript(u, (), problem=f"{u.origin}: '{u.id}' has no transcript; add one")
        found, failed = usable([u for u in utterances if u.words is not None], self.rate)
        normaliser = self.system.text.normaliser(self.system.lexicon)
        for u in found:
            normaliser.spoken(u.words or ())
        normaliser.changes.log("transcripts")
        yield from failed
        yield from _single_threaded(Aligner(self.system, self._dispatcher()).align(found))

    def stream(self, rate: int) -> Stream:
        """A recogniser for audio at this rate that arrives in chunks."""
        return Stream(self._recogniser, rate)

    def features(self, audio: Audio, rate: int | None = None) -> Array:
        """(frames, dimensions) as the model sees them before any adaptation."""
        utterance, dispatcher = self._one(audio, rate)
        (ready,) = levelled([utterance], dispatcher.recordings, self._pool)
        speech = dispatcher.recordings.speech([replace(utterance, gain=ready.gain)])
        frames = speech.features(self.system.frontend).frames
        if speech.unreadable:
            raise AsrError(*speech.unreadable.values())
        return frames

    def inspect(self) -> Inspection:
        """Its states, occupancies, trees, mixtures and projections."""
        return Inspection(self.system)

    def to_hmmlearn(self) -> dict[str, GMMHMM]:
        """Each word of a whole-word model, or each phone of a monophone model."""
        if find_spec("hmmlearn") is None:
            raise AsrError(
                "to_hmmlearn needs hmmlearn, which has no wheels from Python 3.14 on and is left out there;"
                " use Python 3.13, or `pip install hmmlearn` with a C++ compiler"
            )
        from asr.inference.whole_words import to_hmmlearn

        return to_hmmlearn(self.system)

    def from_hmmlearn(self, hmms: Mapping[str, GMMHMM]) -> Model:
        """A whole-word model with this one's front-end and silence, and these words."""
        from asr.inference.whole_words import from_hmmlearn

        return Model(from_hmmlearn(hmms, self.system), self._pool.jobs)

    @cached_property
    def _recogniser(self) -> Recogniser:
        return Recogniser.of(self.system)

    def _dispatcher(self, samples: Array | None = None) -> Dispatcher:
        return Dispatcher(Recordings(self.system.frontend, samples), self._pool)

    def _one(self, audio: Any, rate: int | None) -> tuple[Utterance, Dispatcher]:
        if isinstance(audio, str | PathLike):
            path = Path(audio)
            found, failed = usable([Utterance(path.stem, AudioSource(path), origin=str(path))], self.rate)
            if failed:
                raise AsrError(failed[0].problem)
            return found[0], self._dispatcher()
        if rate is None:
            raise AsrError("an array needs its sample rate, as in model.transcribe(samples, rate=16000)")
        samples = to_mono_rate(audio, rate, self.rate)
        if rate < self.rate:
            warn_of_narrow_band("the audio", rate, self.rate)
        else:
            for warning in describe({"the audio": measure_array(samples, self.rate)}, self.rate):
                log.warning("%s", warning)
        return Utterance("audio", AudioSource(), seconds=len(samples) / self.rate), self._dispatcher(samples)


def _single_threaded(transcripts: Iterator[Transcript]) -> Iterator[Transcript]:
    """BLAS has one thread, as in an experiment, so that sums round alike."""
    with threadpool_limits(1):
        yield from transcripts


def _whole(transcripts: Iterator[Transcript]) -> Transcript:
    (done,) = _single_threaded(transcripts)
    if done.problem and not done.words:
        raise AsrError(done.problem)
    if done.problem:
        log.warning("%s", done.problem)
    return done
