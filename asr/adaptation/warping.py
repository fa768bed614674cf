"""Choosing a speaker's VTLN warp factor by a grid search (Lee & Rose 1996).

Each warp is scored on the static features, standardised so that no warp gains likelihood just by shrinking
them. The target model has one Gaussian for each monophone state: a richer model has learnt every length of
vocal tract, and so tells them apart less well (Welling, Kanthak & Ney 1999).
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from pydantic import Field, model_validator

from asr.acoustic.estimate import single_gaussians
from asr.acoustic.stats import Moments, Posteriors
from asr.arrays import Array, Params
from asr.runtime.sharded import Sharded
from asr.search.alignment import Alignment
from asr.system.adaptation_data import AdaptationData
from asr.system.dataset import Dataset, Shard
from asr.system.speaker_state import SpeakerState
from asr.system.speech import Speech
from asr.system.stage import Options
from asr.system.system import System

GRID_STEP = 0.06
PRIOR_WEIGHT = 500.0
"""The prior's log-density is -PRIOR_WEIGHT (warp - 1)^2, which some 20 frames of speech outweigh."""


@dataclass(frozen=True, eq=False)
class Trials:
    """One speaker's statistics under each of several warps."""

    warps: Array
    moments: list[Moments]

    def scores(self, target: Params) -> Array:
        precisions = 1 / target["variances"]
        pull = target["means"] * precisions
        fits = [np.vdot(m.sums, pull) - np.vdot(m.squares, precisions) / 2 for m in self.moments]
        return np.array(fits) - PRIOR_WEIGHT * (self.warps - 1) ** 2

    def best_moments(self, target: Params | None) -> Moments:
        """The statistics of the best warp under `target`, or with no target, of the warp nearest to 1."""
        return self.moments[np.argmax(-abs(self.warps - 1) if target is None else self.scores(target))]

    def best_warp(self, target: Params) -> float:
        """The peak of a parabola through the best warp and its neighbours, to the nearest hundredth."""
        scores = self.scores(target)
        first = np.clip(scores.argmax() - 1, 0, len(scores) - 3)
        warps = self.warps[first : first + 3]
        fine = np.linspace(warps[0], warps[-1], 49)
        return round(
            float(fine[np.polyval(np.polyfit(warps, scores[first : first + 3], 2), fine).argmax()]), 2
        )


class WarpOptions(Options):
    lowest: float = Field(default=0.76, ge=0.5, le=1, description="The warp for the shortest vocal tract.")
    highest: float = Field(default=1.24, ge=1, le=2, description="The warp for the longest.")
    max_frames: int = Field(default=1000, ge=50, description="Frames of speech that a warp is chosen from.")
    min_frames: int = Field(default=50, ge=1, description="With less speech there is no warp.")

    @model_validator(mode="after")
    def _some_range(self) -> Self:
        if self.lowest == self.highest:
            raise ValueError("lowest must be below highest")
        return self

    @property
    def grid(self) -> Array:
        count = max(round((self.highest - self.lowest) / GRID_STEP) + 1, 3)
        return np.linspace(self.lowest, self.highest, count).round(6)

    def try_warps(self, system: System, data: AdaptationData, warps: Array) -> Trials | None:
        """One speaker's statistics under each of `warps`, or None with too little speech or no audio."""
        chosen = self._pick_utterances(system, data)
        if not chosen or not system.frontend.source.stage.reads_audio:
            return None
        tying, statics = system.model.tying, system.frontend.statics()
        data = data.select(chosen)
        pdfs = data.pdf_posteriors(system)
        states = Posteriors(
            np.arange(len(pdfs.frame)), tying.pdf_root[pdfs.index], pdfs.weight, int(tying.roots[-1])
        )
        signals = list(data.speech.signals(statics.rate))
        moments = []
        for warp in warps.tolist():
            warped = statics.for_speaker(SpeakerState(warp))
            frames = warped.features(signals).frames[pdfs.frame]
            moments.append(states.moments((frames - frames.mean(axis=0)) / (frames.std(axis=0) + 1e-6)))
        return Trials(warps, moments)

    def _pick_utterances(self, system: System, data: AdaptationData) -> list[int]:
        """Evenly spaced utterances with about `max_frames` of speech."""
        spoken = np.diff(np.searchsorted(data.pdf_posteriors(system).frame, data.alignment.bounds))
        if spoken.sum() < self.min_frames:
            return []
        usable = np.flatnonzero(spoken)
        count = min(int(np.ceil(len(usable) * self.max_frames / spoken.sum())), len(usable))
        return usable[((np.arange(count) + 0.5) * len(usable) / count).astype(int)].tolist()

    def training_trials(
        self, system: System, data: Dataset, alignments: Sharded[Alignment], warps: Array | None = None
    ) -> Sharded[dict[str, Trials]]:
        """`try_warps` for each training speaker with enough speech, keyed by `Speaker.key`.

        With no `warps`, each speaker is tried only at the warp that it already has.
        """

        def try_shard(shard: Shard, alignment: Alignment) -> dict[str, Trials]:
            found = {}
            for speaker, span in shard.spans():
                aligned = AdaptationData(Speech(speaker), alignment.part(span))
                own = system.speakers.get(speaker.key, SpeakerState()).warp or 1.0
                if trials := self.try_warps(system, aligned, np.array([own]) if warps is None else warps):
                    found[speaker.key] = trials
            return found

        return data.sharded(try_shard, data.shards, alignments, description="warps")


def fit_target(data: Dataset, trials: Sharded[dict[str, Trials]], rounds: int) -> Params:
    """Train the target model that warps are scored against, as its "means" and "variances".

    It starts from unwarped speech, and is re-estimated `rounds` times on each speaker's best warp. The result
    is empty if no speaker had enough speech.
    """

    def refit(target: Params | None) -> Params:
        total = None
        for shard in data.map(lambda found: [t.best_moments(target) for t in found.values()], trials):
            for moments in shard:
                total = moments if total is None else total + moments
        if total is None:
            return {}
        gmm = single_gaussians(total, smoothing=10.0)
        return {"means": gmm.means, "variances": gmm.variances}

    target = refit(None)
    for _ in range(rounds if target else 0):
        target = refit(target)
    return target
