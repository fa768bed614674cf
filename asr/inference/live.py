"""Recognising audio as it arrives."""

import logging
from dataclasses import replace

import numpy as np
import soxr

from asr.arrays import Array
from asr.corpus.audio import check_rate, to_mono_rate
from asr.corpus.utterance import AudioSource, Utterance
from asr.errors import AsrError
from asr.inference.results import Segment, Transcript, timed_words
from asr.search.alignment import Alignment, run_ends
from asr.search.pieces import whole_words
from asr.search.stream import Search
from asr.system.arrangement import normalises
from asr.system.frames import Batch, FrameInfo
from asr.system.frontend import Frontend
from asr.system.options import Step
from asr.system.recogniser import Recogniser
from asr.system.rejection import OUT_OF_GRAMMAR, Decoded
from asr.system.source import FeatureSource, Signal
from asr.system.streams import Join

log = logging.getLogger(__name__)

WINDOW, WARM_UP, STEP = 30.0, 10.0, 0.1
"""Seconds: that normalisers measure; during which the search starts afresh; and between partial results."""
_EDGE = 3  # frames at either end of some samples that may differ once there are more


class _Framer:
    """The sources' frames side by side, of samples that come in chunks."""

    def __init__(self, frontend: Frontend) -> None:
        joins = tuple(step for step in frontend.steps if isinstance(step.stage, Join))
        self._frontend, self._samples, self._given = (
            replace(frontend, steps=joins),
            np.zeros(0, np.float32),
            0,
        )
        contexts = [step.stage.live_context() or (0, 0) for step in (frontend.source, *frontend.streams)]
        frames = np.max(contexts, axis=0) / frontend.infos[0].hop_seconds
        self._before, self._after = (max(_EDGE, round(count)) for count in frames.tolist())
        self.dim = self._frontend.info.dim

    def frames(self, samples: Array, last: bool) -> Array:
        self._samples = np.concatenate([self._samples, samples])
        frames = self._frontend.features([Signal(self._frontend.rate, lambda: self._samples)]).frames
        stop = max(self._given, len(frames) - (0 if last else self._after))
        fresh, dropped = frames[self._given : stop], max(0, stop - self._before)
        self._samples, self._given = self._samples[dropped * self._frontend.infos[0].hop :], stop - dropped
        return fresh


def unstreamable(frontend: Frontend) -> list[str]:
    """The stages that need the whole utterance. Normalisers do not count: a running window serves them."""
    names = [
        step.stage.name
        for step in (frontend.source, *frontend.streams)
        if not can_stream(step, frontend.infos[0])
    ]
    names += [stage.name for stage in frontend.filters]
    for step, info in zip(frontend.steps, frontend.infos, strict=False):
        if step.stage.reach() is None and not (normalises(step.stage, info) or isinstance(step.stage, Join)):
            names.append(step.stage.name)
    return names


def can_stream(source: Step[FeatureSource], clock: FrameInfo) -> bool:
    """Chunks are cut at the first source's frames, so each of those must also start one of this source's."""
    stage = source.stage
    if stage.wide or not stage.reads_audio or clock.hop % stage.describe(clock.rate).hop:
        return False
    return stage.live_context() is not None or _frames_alike_in_chunks(Frontend(clock.rate, source))


def _frames_alike_in_chunks(head: Frontend) -> bool:
    rising = np.random.default_rng(0).uniform(-1, 1, head.rate) * np.geomspace(1e-6, 0.5, head.rate)
    samples, framer = rising.astype(np.float32), _Framer(head)
    chunked = np.concatenate(
        [framer.frames(part, i == 2) for i, part in enumerate(np.array_split(samples, 3))]
    )
    whole = _Framer(head).frames(samples, last=True)
    return chunked.shape == whole.shape and np.allclose(chunked, whole, atol=1e-2)


class Stream:
    """One speaker's audio, in chunks of any size. Not for use from several threads at once.

    Normalisers see the last WINDOW seconds. While they have seen little of an utterance their estimates are
    poor, so its search starts again each time that its length doubles, up to WARM_UP seconds.
    """

    _heard: int
    _waiting: Array

    def __init__(self, recogniser: Recogniser, rate: int) -> None:
        system = recogniser.system.settled()
        if names := unstreamable(system.frontend):
            raise AsrError(
                f"these stages cannot stream, since they need the whole utterance: {', '.join(names)};"
                " use transcribe(), or train without them"
            )
        self.skipped = tuple(step.stage.name for step in system.adapters)
        """The model's adapters, which need a second pass and so are not run."""
        if self.skipped:
            log.info("Streaming leaves out the adapters: %s", ", ".join(self.skipped))
        if system.whole_lm:
            log.info("Streaming uses the pruned language model alone, since it keeps no lattice to rescore")
        check_rate(rate)
        self._frontend, self._rate, self._hop = system.frontend, rate, system.frontend.info.hop_seconds
        self._graph, self._tying = recogniser.graph, system.model.tying
        self._judge, self._model = recogniser.judge, system.model
        self._search = Search(self._graph, system.model, system.decode.search())
        reaches = [step.stage.reach() for step in system.frontend.steps]
        self._windowed = max((i + 1 for i, reach in enumerate(reaches) if reach is None), default=0)
        self._reach = sum(reach or 0 for reach in reaches)
        self._raw = np.zeros((0, _Framer(system.frontend).dim), np.float32)
        self._origin = 0.0
        self._begin()

    def feed(self, chunk: Array) -> str:
        """Take more samples, and give the utterance's words so far. Later audio may revise them."""
        samples = to_mono_rate(chunk, self._rate, self._rate)
        size = max(1, round(STEP * self._rate))
        self._heard += len(samples)
        self._waiting = np.concatenate([self._waiting, samples])
        if len(self._waiting) >= size:
            whole = len(self._waiting) // size * size
            for start in range(0, whole, size):
                self._advance(self._waiting[start : start + size], last=False)
            self._waiting, self._partial = self._waiting[whole:], self._text()
        return self._partial

    def finish(self) -> Transcript:
        """End the utterance. The stream can go on with the next, and remembers the speaker's voice."""
        self._advance(self._waiting, last=True)
        path, seconds = self._search.path(), self._heard / self._rate
        alignment = Alignment.of_path(self._graph, path, np.array([0, len(path)]))
        words = timed_words(alignment, self._tying, self._origin, self._hop)
        rejected = self._rejected(alignment)
        segment = Segment(
            self._origin, self._origin + seconds, None, () if rejected else words, rejected=rejected
        )
        self._origin = segment.end
        self._begin()
        return Transcript(Utterance("stream", AudioSource(start=segment.start), seconds=seconds), (segment,))

    def _rejected(self, path: Alignment) -> str:
        """Frames are kept for WINDOW seconds, so a longer utterance need only be a legal sentence."""
        complete = bool(len(path.pdf)) and self._search.complete
        if self._searched * self._hop > WINDOW:
            return OUT_OF_GRAMMAR if self._judge.grammar and not complete else ""
        frames = np.concatenate([np.zeros((0, self._model.gmm.dim), np.float32), *self._fed])
        return self._judge.verdicts([Decoded(self._model, frames, path, complete)])[0].rejected

    def _begin(self) -> None:
        self._framer, self._waiting = _Framer(self._frontend), np.zeros(0, np.float32)
        rates = self._rate, self._frontend.rate
        self._resampler = soxr.ResampleStream(*rates, 1) if rates[0] != rates[1] else None
        self._heard = self._frames = 0
        self._partial = ""
        self._restart()

    def _restart(self) -> None:
        self._search.restart()
        self._fed: list[Array] = []
        self._searched, self._restarted_at = 0, self._frames
        self._settled_text, self._settled_pieces = "", 0
        self._unfinished = np.zeros(0, np.int32)  # the labels of a new word's subword units so far

    def _advance(self, samples: Array, last: bool) -> None:
        if self._resampler:
            samples = self._resampler.resample_chunk(samples, last)
        fresh = self._framer.frames(samples, last)
        self._raw = np.concatenate([self._raw[-round(WINDOW / self._hop) :], fresh])
        self._frames += len(fresh)
        young = self._windowed and self._frames * self._hop <= WARM_UP
        if young and (last or self._frames >= 2 * self._restarted_at):
            self._restart()
        ready = self._frames if last else self._frames - self._reach
        if ready > self._searched:
            frames = self._features(self._frames - self._searched)[: ready - self._searched]
            self._search.feed(frames)
            if ready * self._hop <= WINDOW:
                self._fed.append(frames)
            self._searched = ready

    def _features(self, count: int) -> Array:
        """The newest frames, as the model sees them."""
        own = min(self._frames, len(self._raw))
        first, others = np.hsplit(self._raw, [self._frontend.infos[0].dim])
        window = Batch.of([first[:-own], first[-own:]])
        normalised = self._frontend.transform(window, 0, self._windowed, lambda _: others).split()[1]
        recent = Batch.of([normalised[-count - self._reach :]])
        return self._frontend.transform(recent, self._windowed).frames[-count:]

    def _text(self) -> str:
        """Only the part of the path that has not been read before is turned into words."""
        settled = self._search.settled[self._settled_pieces :]
        path = np.concatenate([*settled, self._search.unsettled()])
        labels = np.append(self._unfinished, np.where(run_ends(path), self._graph.word[path], -1))
        ends, entries = whole_words(labels, self._graph.words)
        words, stop = [f" {entry.word}" for entry in entries], len(self._unfinished) + sum(map(len, settled))
        final = int(np.searchsorted(ends, stop))
        rest = labels[ends[final - 1] + 1 if final else 0 : stop]
        self._unfinished = rest[rest != -1]
        self._settled_text += "".join(words[:final])
        self._settled_pieces += len(settled)
        return (self._settled_text + "".join(words[final:])).lstrip()
