"""How loud a recording's speech is and where it lies, so that neither its level nor its room tone matters.

Speech at an ordinary level, with ordinary pauses at its ends, is left exactly as it is.
"""

from collections.abc import Sequence
from statistics import median_low
from typing import NamedTuple

import numpy as np

from asr.arrays import Array
from asr.segmentation.pauses import PER_SECOND, levels_of, windows

USUAL_DB, VERY_QUIET_DB = -35.0, -50.0
"""Speech levels. In very quiet audio, weak sounds fall below the floor that the front-end puts on power."""
SHIFTED_DB, FAR_DB = 5.0, 12.0
"""An utterance was recorded at another level than its speaker's others if its speech and its background
have both shifted the same way by the first, or its speech alone by the second."""
LONGEST_TONE, KEPT_TONE = 5 * PER_SECOND // 4, 3 * PER_SECOND // 10
"""Room tone at either end that is longer than the first is cut to the second."""
_SPEECH_RANGE_DB, _LOUD_DB = 10.0, 15.0
_STEADY_DB, _FAINT_DB = 4.0, 25.0


class Sound(NamedTuple):
    """Levels are in dB below full scale, after pre-emphasis."""

    level: float
    """Of the loud parts."""
    background: float
    lead: float = 0.0
    tail: float = 0.0
    """Seconds of room tone to cut from the start and from the end."""

    @property
    def has_speech(self) -> bool:
        return self.level - self.background > _SPEECH_RANGE_DB / 2


def true_levels(samples: Array, rate: int) -> Array:
    """As `levels_of`, but however quiet the samples are, and -inf in digital silence."""
    peak = float(np.abs(samples).max(initial=0)) or 1.0
    levels = levels_of(samples / peak, rate)
    return np.where(levels > -99.9, levels + 20 * np.log10(peak), -np.inf)


def sound_of(levels: Array) -> Sound | None:
    """Of an utterance's `true_levels`. None if it is all digital silence."""
    if not len(alive := np.flatnonzero(np.isfinite(levels))):
        return None
    smooth = np.median(windows(levels[alive], 7), axis=1)  # a click is no speech
    peak = float(smooth.max())
    first, last = _onset(smooth, peak), len(smooth) - 1 - _onset(smooth[::-1], peak)
    level = float(levels[levels > peak - _LOUD_DB].mean())
    background = float(np.quantile(smooth[max(first - KEPT_TONE, 0) : last + KEPT_TONE], 0.1))
    tones = int(alive[first]), len(levels) - 1 - int(alive[last])
    return Sound(level, background, *((n - KEPT_TONE) / PER_SECOND if n > LONGEST_TONE else 0 for n in tones))


def _onset(smooth: Array, peak: float) -> int:
    """The first step that rises above the room tone with which the levels begin; 0 if there is no such tone.

    Room tone is steady and clearly below the speech, or else far below it.
    """
    low, tone, high = np.quantile(smooth[:PER_SECOND], [0.25, 0.5, 0.75])
    if peak - tone < (_SPEECH_RANGE_DB if high - low < _STEADY_DB else _FAINT_DB):
        return 0
    return int((smooth > tone + min((peak - tone) / 4, _SPEECH_RANGE_DB)).argmax())


def gains(sounds: Sequence[Sound | None]) -> list[float]:
    """The dB by which to amplify each of one speaker's utterances.

    Those that were recorded at another level are brought to the speaker's, and a very quiet speaker to the
    usual level. One that seems to hold no speech is raised no further than the speaker's background.
    """
    audible = [sound for sound in sounds if sound]
    if not (spoken := [sound for sound in audible if sound.has_speech] or audible):
        return [0.0] * len(sounds)
    middle = median_low(sound.level for sound in spoken)
    usual = [sound for sound in spoken if abs(sound.level - middle) < FAR_DB]
    level, background = median_low(s.level for s in usual), median_low(s.background for s in usual)
    common = USUAL_DB - level if level < VERY_QUIET_DB else 0.0

    def own(sound: Sound | None) -> float:
        if sound is None:
            return 0.0
        gap, background_gap = level - sound.level, background - sound.background
        if not sound.has_speech:
            return background_gap if background_gap > FAR_DB else 0.0
        shifted = min(abs(gap), background_gap * np.sign(gap)) > SHIFTED_DB
        if not shifted and abs(gap) <= FAR_DB:
            return 0.0
        return min(max(background_gap, gap - SHIFTED_DB), gap + SHIFTED_DB)  # it varies less than speech does

    return [round(common + own(sound), 2) for sound in sounds]
