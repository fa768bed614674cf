"""Recognising users' recordings, with word times, confidences and alternatives."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from asr.corpus.survey import LONGEST_UTTERANCE
from asr.corpus.utterance import Utterance
from asr.errors import AsrError
from asr.inference.dispatch import Dispatcher, blank_segment
from asr.inference.keywords import Keywords
from asr.inference.results import Alternative, Segment, Transcript, timed, timed_words
from asr.language.word_graph import WordGraph
from asr.segmentation.recordings import LONGEST_WHOLE
from asr.system.recogniser import Recogniser, Recognition
from asr.system.rejection import NO_SPEECH, OUT_OF_GRAMMAR, is_grammar
from asr.system.speech import Speech

MOST_ALTERNATIVES = 10_000


@dataclass(frozen=True)
class Wanted:
    """What to give besides the words and their times."""

    confidence: bool = True
    nbest: int = 0
    lattice: bool = False
    rescore: WordGraph | None = None
    keywords: Keywords | None = None

    def __post_init__(self) -> None:
        if not 0 <= self.nbest <= MOST_ALTERNATIVES:
            raise AsrError(f"nbest must be from 0 to {MOST_ALTERNATIVES}")

    @property
    def needs_lattice(self) -> bool:
        return bool(self.confidence or self.nbest or self.lattice or self.rescore or self.keywords)


@dataclass(frozen=True, eq=False)
class Transcriber:
    recogniser: Recogniser
    dispatcher: Dispatcher
    wanted: Wanted

    def transcribe(self, utterances: Sequence[Utterance]) -> Iterator[Transcript]:
        """Of surveyed utterances, in no set order. A labelled corpus is decoded as in an experiment."""
        long = [u for u in utterances if u.seconds > LONGEST_WHOLE and self._needs_cutting(u)]
        return self.dispatcher.all(self._speaker, utterances, self._long, long)

    def _needs_cutting(self, u: Utterance) -> bool:
        trusted = u.speaker and u.seconds <= LONGEST_UTTERANCE
        return not trusted or self.dispatcher.recordings.has_several_voices(u)

    def _long(self, whole: Utterance) -> Transcript:
        return self.dispatcher.joined(self._speaker, whole, self.dispatcher.recordings.cut(whole))

    def _speaker(self, speech: Speech, utterances: Sequence[Utterance]) -> list[Segment]:
        if utterances[0].speaker or not self.recogniser.system.frontend.source.stage.reads_audio:
            return self._decoded(speech, utterances)
        try:
            alone = self.dispatcher.recordings.trimmed(utterances[0])
        except AsrError:  # decoding reports it
            alone = utterances[0]
        if alone is None:
            return [replace(blank_segment(utterances[0]), rejected=NO_SPEECH)]
        return self._decoded(
            speech if alone is utterances[0] else self.dispatcher.recordings.speech([alone]), [alone]
        )

    def _decoded(self, speech: Speech, utterances: Sequence[Utterance]) -> list[Segment]:
        lattice = self.wanted.needs_lattice or self.recogniser.system.needs_lattice
        recognition = self.recogniser.recognise(speech, lattice)
        pairs = zip(utterances, recognition.verdicts, strict=True)
        blanks = [replace(blank_segment(u), rejected=verdict.rejected) for u, verdict in pairs]
        return list((self._from_lattices if lattice else self._from_path)(recognition, blanks))

    def _from_path(self, recognition: Recognition, blanks: Sequence[Segment]) -> Iterator[Segment]:
        tying, hop = self.recogniser.system.model.tying, self.recogniser.system.frontend.info.hop_seconds
        for (_, _, path), blank in zip(recognition.utterances(), blanks, strict=True):
            yield (
                blank if blank.rejected else replace(blank, words=timed_words(path, tying, blank.start, hop))
            )

    def _from_lattices(self, recognition: Recognition, blanks: Sequence[Segment]) -> Iterator[Segment]:
        from asr.search.lattice.rescore import rescored

        system, wanted = self.recogniser.system, self.wanted
        grammar = wanted.rescore if wanted.rescore and is_grammar(wanted.rescore) else None
        columns = recognition.lattices(), recognition.verdicts, recognition.utterances(), blanks
        for lattice, verdict, (part, frames, path), blank in zip(*columns, strict=True):
            # The graph moves weight between neighbouring words; the model's own LM puts it back.
            if (lm := wanted.rescore or (system.lm if wanted.lattice else None)) and not blank.rejected:
                other = rescored(lattice, lm)
                lattice = other if len(other.edges) or grammar else lattice
                blank = replace(blank, rejected=OUT_OF_GRAMMAR if grammar and not len(other.edges) else "")
            words, found = recognition.words_of(lattice, verdict, grammar or recognition.judge.grammar), []
            if wanted.keywords and blank.rejected != NO_SPEECH and path.found.all():
                found = wanted.keywords.find(part.system.model_in_use, frames, path.pdf, words)
            clock = blank.start, system.frontend.info.hop_seconds
            best = lattice.nbest(wanted.nbest) if wanted.nbest else []
            yield replace(
                blank,
                words=tuple(timed(w.word, w.start, w.stop, *clock, w.confidence) for w in words),
                keywords=tuple(timed(w.word, w.start, w.stop, *clock, w.confidence) for w in found),
                alternatives=tuple(Alternative(" ".join(one.words), float(one.score)) for one in best),
                lattice=lattice if wanted.lattice else None,
            )
