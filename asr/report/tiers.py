"""One recording's results as tiers, and the name of the file that they go in."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from asr.corpus.annotations.choice import RENAMED
from asr.corpus.annotations.files import annotation_of
from asr.corpus.annotations.tiers import Entry, Tier
from asr.corpus.audio import open_audio
from asr.corpus.utterance import AudioSource, Utterance
from asr.inference.results import Segment, Transcript
from asr.language.lexicon import SILENCE
from asr.runtime.file_names import file_stems
from asr.text import fold

Key = Path | str


def key_of(utterance: Utterance) -> Key:
    """Its audio file, or else the id of its recording."""
    path = utterance.audio.path
    return Path(os.path.normpath(path.absolute())) if path else utterance.recording or utterance.id


def output_stems(utterances: Iterable[Utterance], corpus: Path | None = None) -> dict[Key, str]:
    """Each audio file's own name, below the folders that it has in `corpus` or that set it apart."""
    keys = {key_of(u): u.recording or u.id for u in utterances}
    paths = [key for key in keys if isinstance(key, Path)]
    root = Path(os.path.normpath(corpus.absolute())) if corpus and corpus.is_dir() else None
    if paths and not (root and all(path.is_relative_to(root) for path in paths)):
        root = Path(os.path.commonpath([path.parent for path in paths]))
    names = {path: path.relative_to(root or "") for path in paths if "\n" not in str(path)}
    uses = Counter(fold(name.with_suffix("").as_posix()) for name in names.values())
    stems: dict[Key, str] = {
        path: stem if uses[fold(stem := name.with_suffix("").as_posix())] == 1 else name.as_posix()
        for path, name in names.items()
    }
    safe = file_stems(name for key, name in keys.items() if key not in stems)
    return {key: stems.get(key) or safe[name] for key, name in keys.items()}


def by_file(transcripts: Iterable[Transcript], utterances: Sequence[Utterance]) -> Iterator["AudioResults"]:
    """Each is given as soon as its utterances are done, so that it can be let go."""
    expected, waiting = Counter(map(key_of, utterances)), defaultdict[Key, list[Transcript]](list)
    for done in transcripts:
        waiting[key := key_of(done.utterance)].append(done)
        if len(waiting[key]) == expected[key]:
            yield AudioResults(
                sorted(waiting.pop(key), key=lambda done: (done.utterance.audio.start, done.id))
            )


def speaker_name(done: Transcript, part: Segment) -> str:
    """An alignment has only the speakers that the user named. Recognition may find others."""
    u = done.utterance
    found = None if part.phones else part.speaker
    return found or u.speaker or ("" if u.audio.channel is None else f"channel {u.audio.channel}")


@dataclass(frozen=True)
class AudioResults:
    """The transcripts of one audio file."""

    transcripts: Sequence[Transcript]

    @property
    def key(self) -> Key:
        return key_of(self.transcripts[0].utterance)

    @property
    def audio(self) -> Path | None:
        return key if isinstance(key := self.key, Path) else None

    @property
    def failed(self) -> bool:
        return all(done.problem and not done.words for done in self.transcripts)

    @cached_property
    def annotation(self) -> Path | None:
        """The user's file, whose tiers are kept."""
        return annotation_of(done.utterance for done in self.transcripts)

    @property
    def seconds(self) -> float:
        """Of the whole recording, so that Praat opens the sound and the grid together."""
        if self.audio is None:
            return max(done.utterance.audio.start + done.utterance.seconds for done in self.transcripts)
        header = open_audio(AudioSource(self.audio), None).header
        return header.frames / header.rate

    @cached_property
    def speakers(self) -> dict[str, list[Segment]]:
        """Each speaker's segments that have words, in order of time."""
        spoken = [(done, part) for done in self.transcripts for part in done.segments if part.words]
        found = defaultdict(list)
        for done, part in sorted(spoken, key=lambda pair: pair[1].words[0].start):
            found[speaker_name(done, part)].append(part)
        return dict(found)

    def tiers(self) -> list[Tier]:
        """`words` and `phones`, or `utterances` and `words` where no phones were timed.

        With several speakers they are `A - words` and so on. Overlaps go on `words 2`.
        """
        timed = any(done.phones for done in self.transcripts)
        tiers = []
        for speaker, segments in (self.speakers or {"": []}).items():
            prefix = f"{speaker} - " if speaker and len(self.speakers) > 1 else ""
            for number, lane in enumerate(_lanes(segments), 1):
                for level in ("words", "phones") if timed else ("utterances", "words"):
                    name = prefix + level + f" {number}" * (number > 1)
                    entries = tuple(entry for part in lane for entry in _entries(part, level))
                    tiers.append(Tier(name, entries, participant=speaker))
        return tiers


def free_name(name: str, taken: set[str]) -> str:
    """For one of the user's tiers. It is added to `taken`."""
    while name in taken:
        name += RENAMED
    taken.add(name)
    return name


def _lanes(segments: Sequence[Segment]) -> list[list[Segment]]:
    lanes: list[list[Segment]] = [[]]
    for segment in segments:
        free = (lane for lane in lanes if not lane or lane[-1].words[-1].end <= segment.words[0].start)
        if (lane := next(free, None)) is None:
            lanes.append(lane := [])
        lane.append(segment)
    return lanes


def _entries(part: Segment, level: str) -> list[Entry]:
    if level == "utterances":
        return [Entry(part.words[0].start, part.words[-1].end, part.text)]
    intervals = part.words if level == "words" else part.phones
    return [Entry(i.start, i.end, i.text) for i in intervals if i.text != SILENCE and i.start < i.end]
