"""What a corpus is: utterances, and where their audio lies."""

from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from asr.arrays import Array


@dataclass(frozen=True)
class AudioSource:
    """A span of one recording. One of `path` and `command` is set, unless the corpus has only features."""

    path: Path | None = None
    command: str | None = None
    """A shell command that writes the audio to stdout. Readers set it only after the user's opt-in."""
    start: float = 0.0
    end: float | None = None
    """Seconds from the start of the recording; None is its end."""
    channel: int | None = None
    """Counted from 0; None mixes the channels down."""

    @property
    def absent(self) -> bool:
        return self.path is None and self.command is None


@dataclass(frozen=True)
class StoredFeatures:
    """Where an utterance's precomputed frames lie."""

    path: Path
    entry: str = ""
    """A byte offset in a Kaldi archive, or a name in an npz file. Empty if the file holds one utterance."""
    hop: float = 0.01
    """Seconds from one frame to the next."""


class Effect(Protocol):
    """A reproducible change to audio, applied each time that the audio is loaded."""

    @property
    def key(self) -> str:
        """Differs whenever the output would."""

    @property
    def stretch(self) -> float:
        """Output length over input length. Copies with 1.0 stay frame-aligned with their source."""

    def __call__(self, samples: Array, rate: int) -> Array: ...


@dataclass(frozen=True)
class Utterance:
    id: str
    audio: AudioSource
    words: tuple[str, ...] | None = None
    """The transcript in the user's spelling (NFC); None if there is none."""
    speaker: str | None = None
    recording: str | None = None
    """The id of the recording that this is a segment of; None if it is a whole file."""
    origin: str = ""
    """`file:line` of the transcript or entry, for messages."""
    phones: tuple[tuple[float, float, str], ...] = ()
    """The corpus's own phone labels as (start, end, phone), in seconds."""
    effects: tuple[Effect, ...] = ()
    condition: str = ""
    """Names the augmentation that made this copy, such as `cafe_10dB`; empty for original speech."""
    source: "Utterance | None" = None
    """The clean utterance that this one is a copy or a recorded twin of."""
    seconds: float = 0.0
    rate: int = 0
    content: str = ""
    """Duration, the file's sample rate and a digest of the audio. `survey` fills these three in."""
    features: StoredFeatures | None = None
    ctm_source: tuple[str, str] | None = None
    """The file and channel that CTM lines name, where the corpus has its own names for them."""
    gain: float = 0.0
    """The dB by which its audio is amplified before features are taken."""
    voice: int = 0
    """Where its speaker label holds several voices, which of them this is, counted from 1."""


@dataclass(frozen=True)
class Skipped:
    """An utterance that could not be used, and why."""

    id: str
    reason: str
