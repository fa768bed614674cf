"""What the data's text allows a recogniser to learn and to get right."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from asr.corpus.overlap import shared_speech
from asr.errors import some
from asr.experiment.inputs import Inputs, SpeechSet
from asr.language.lexicon import GARBAGE, SILENCE, Lexicon, is_event
from asr.text import fold


def unknown_words(transcripts: Iterable[Sequence[str]], vocabulary: Collection[str]) -> Counter[str]:
    """How often each word outside a folded vocabulary occurs. Noises such as [laughter] are no words."""
    counts = Counter(word for words in transcripts for word in words)
    return Counter({w: n for w, n in counts.items() if fold(w) not in vocabulary and not is_event(w)})


def sayable(lexicon: Lexicon, phones: Iterable[str]) -> set[str]:
    """The folded words of a lexicon that a model with these phones can recognise."""
    known = {*phones, SILENCE, GARBAGE}
    return {fold(p.word) for p in lexicon.pronunciations if known.issuperset(p.phones)}


@dataclass(frozen=True, eq=False)
class Description:
    inputs: Inputs

    def _lexicon_for(self, words: Iterable[str]) -> Lexicon:
        return self.inputs.language.text.lexicon_for(words, self.inputs.training_lexicon)

    @cached_property
    def _training_words(self) -> Counter[str]:
        return Counter(word for u in self.inputs.train.utterances for word in u.words or ())

    @cached_property
    def _training_pronunciations(self) -> Lexicon:
        return self._lexicon_for(self._training_words)

    @cached_property
    def _recognisable(self) -> Lexicon:
        """The pronunciations of the language model's words."""
        language = self.inputs.language
        words = [*(language.given.searched.words if language.given else ())]
        return self._lexicon_for(words if language.fixed else [*words, *self._training_words])

    @cached_property
    def units(self) -> Counter[str]:
        """How often each phone or letter occurs in the training transcripts, by first pronunciations."""
        lexicon, counts = self._training_pronunciations, Counter[str]()
        for word, count in self._training_words.items():
            for entry in lexicon.lookup(word)[:1]:
                for phone in entry.phones:
                    counts[phone] += count
        return Counter({phone: counts[phone] for phone in self.inputs.training_lexicon.phones})

    @cached_property
    def untrained(self) -> dict[str, list[str]]:
        """Each phone that no training word has, with the words of the language model that have it."""
        trained, words = set(self._training_pronunciations.phones), dict[str, list[str]]()
        for entry in self._recognisable.pronunciations:
            for phone in set(entry.phones) - trained - {SILENCE, GARBAGE}:
                words.setdefault(phone, []).append(entry.word)
        return {phone: list(dict.fromkeys(words[phone])) for phone in sorted(words)}

    @cached_property
    def is_open(self) -> bool:
        """Whether words outside the vocabulary can be spelt from subword units."""
        language, inputs = self.inputs.language, self.inputs
        transcripts = language.transcripts(inputs.train.utterances, inputs.training_lexicon)
        return language.opening.held_out(transcripts) is not None

    def out_of_vocabulary(self, speech: SpeechSet) -> tuple[int, int]:
        """How many of a set's words are not in the vocabulary, and how many it has."""
        transcripts = [u.words or () for u in (*speech.utterances, *(u for u, _ in speech.unusable))]
        vocabulary = sayable(self._recognisable, self.inputs.training_lexicon.phones)
        return unknown_words(transcripts, vocabulary).total(), unknown_words(transcripts, ()).total()

    @cached_property
    def overlap(self) -> dict[str, dict[str, str]]:
        """For each dev and test set, the ids of its copies of training speech, with their originals'."""
        sets = self.inputs.scored_sets
        return {name: shared_speech(s.utterances, self.inputs.train.utterances) for name, s in sets.items()}

    def warnings(self) -> list[str]:
        """Of speech that is also in the training set, and of phones that training cannot learn."""
        found = [
            f"{name}: {len(copies)} utterances overlap with training, which flatters the WER: the audio of"
            f" {some(copies)} is also in the training set, as {some(copies.values())}"
            for name, copies in self.overlap.items()
            if copies
        ]
        if self.untrained:
            listing = some(f"{phone} (in {some(words, 3)})" for phone, words in self.untrained.items())
            found.append(
                f"{len(self.untrained)} phones of the language model's words have no training speech, so"
                f" those words will hardly be recognised: {listing}; add speech, or use phones that have it"
            )
        return found
