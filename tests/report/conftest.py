from dataclasses import dataclass, replace

import numpy as np
import pytest

from asr.experiment.results import AblationResult, Row, SetResult, VariantResult
from asr.report.html import render_ablation
from asr.scoring.significance import Comparison
from asr.scoring.wer import score


@dataclass(frozen=True)
class Hiss:
    snr_db: float
    key = "hiss"
    stretch = 1.0

    def __call__(self, samples, rate):
        noise = np.random.default_rng(0).normal(size=len(samples))
        return samples + noise * samples.std() * 10 ** (-self.snr_db / 20)


@pytest.fixture(scope="session")
def spoken(demo_run):
    return demo_run.sets["test"].utterances


@pytest.fixture(scope="session")
def decoded():
    """A set whose utterances were recognised as `hear` says, with earlier passes by name."""

    def make(utterances, hear, **earlier):
        def scored(function):
            speakers = {u.id: u.speaker for u in utterances}
            return score(
                {u.id: u.words for u in utterances},
                {u.id: function(u) for u in utterances},
                speakers=speakers,
                verbatim=True,
            )

        final = scored(hear)
        return SetResult(utterances, final.hypotheses, final, {k: scored(f) for k, f in earlier.items()})

    return make


@pytest.fixture(scope="session")
def noisy_set(spoken, decoded):
    """Utterances of ten words, with an error for each 5 dB below 20, and one more in the cafe."""
    errors, copies = {}, []
    for noise in ("cafe", "white_hiss"):
        for snr in (20, 10, -5):
            condition = f"{noise}_{snr}dB"
            errors[condition] = (20 - snr) // 5 + (noise == "cafe")
            changes = {"words": ("a",) * 10, "condition": condition, "effects": (Hiss(snr),)}
            copies += [replace(u, id=f"{u.id}-{condition}", source=u, **changes) for u in spoken[:2]]
    return decoded(copies, lambda u: u.words[errors[u.condition] :], unadapted=lambda u: ())


@pytest.fixture
def ablation(demo_run, spoken, decoded):
    """Variants as name=(insertions an utterance, (low, change, high, p), changes to its run)."""

    def make(**specs):
        variants, rows = (
            {"broken": VariantResult("broken", "variants/broken", {}, None, "<b>no</b> luck")},
            [],
        )
        for name, (extra, test, changes) in specs.items():
            sets = {"test": decoded(spoken[:8], lambda u, extra=extra: u.words + ("um",) * extra)}
            run = replace(demo_run, **{"sets": sets} | changes)
            variants[name] = VariantResult(name, f"variants/{name}", {"train": name}, run)
            change = test and Comparison(test[1], test[0], test[2], 0.001, "speaker", 9)
            rows.append(Row(name, "test", run.sets["test"], 1.0, "base", change, test and test[3]))
        return render_ablation(AblationResult(demo_run.config, variants, rows, (), []))

    return make
