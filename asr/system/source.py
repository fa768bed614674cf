"""Feature sources: the stages at the head of a front-end, which turn an utterance into frames."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar

from asr.arrays import Array, Params
from asr.corpus.utterance import Utterance
from asr.system.frames import FrameInfo, Spectrum
from asr.system.options import Stage


class SpectrumStage(Stage):
    """Changes an utterance's power spectrum inside the audio stage that it stands next to."""

    slot = "frontend"

    def apply(self, power: Array) -> Array:
        raise NotImplementedError


@dataclass(frozen=True, eq=False)
class Signal:
    """One utterance as a feature source sees it. Its audio is read only if the source asks for it."""

    rate: int
    load: Callable[[], Array]
    utterance: Utterance | None = None
    """None for samples that came as an array."""
    analyses: dict[str, Any] = field(default_factory=dict)
    """Where a source keeps work that no warp changes, so that trying several warps does it once."""

    @cached_property
    def samples(self) -> Array:
        """Mono float32 in [-1, 1]."""
        return self.load()


class FeatureSource(Stage):
    """Utterance -> frames at a fixed step."""

    slot = "frontend"
    reads_audio: ClassVar[bool] = True
    """False if its frames come from elsewhere. Such speech cannot be warped, cut or streamed."""
    spectral: ClassVar[bool] = True
    """False if it ignores `filters` and `warp`. Beside another source it then runs once for all warps."""
    wide: ClassVar[bool] = False
    """True if it has too many columns for deltas. Beside another source it then waits for a projection."""

    def prepare(self, rate: int) -> Params:
        """Tables such as mel filters, which are stored with the model."""
        return {}

    def describe(self, rate: int) -> FrameInfo:
        raise NotImplementedError

    def first_centre(self, rate: int) -> float:
        """Seconds from the start of the audio to the middle of frame 0. It puts streams on one clock."""
        return 0.0125

    def live_context(self) -> tuple[float, float] | None:
        """Seconds before and after a frame that give a good estimate of it, for a source that looks further.

        With None, the source streams only if its frames are the same from audio in chunks.
        """
        return None

    def extract(self, signal: Signal, params: Params, filters: Sequence[SpectrumStage], warp: float) -> Array:
        """(T, D) float32 frames. A source with no spectrum ignores `filters` and `warp`."""
        raise NotImplementedError


class AudioStage(FeatureSource):
    """A feature source in two halves: samples -> power spectrum -> frames."""

    def analyse(self, samples: Array, rate: int) -> Spectrum:
        """The power spectrum of mono float32 samples in [-1, 1]. Audio that is too short has no frames."""
        raise NotImplementedError

    def finish(self, spectrum: Spectrum, rate: int, params: Params, warp: float = 1.0) -> Array:
        """(T, D) float32 frames, with the frequency axis warped for vocal tract length."""
        raise NotImplementedError

    def extract(self, signal: Signal, params: Params, filters: Sequence[SpectrumStage], warp: float) -> Array:
        if (key := repr(self)) not in signal.analyses:
            spectrum = self.analyse(signal.samples, signal.rate)
            for stage in filters if len(spectrum.power) else ():
                spectrum = spectrum._replace(power=stage.apply(spectrum.power))
            signal.analyses[key] = spectrum
        return self.finish(signal.analyses[key], signal.rate, params, warp)
