import csv
import math
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

import asr
from asr.report.terminal import print_ablation
from asr.scoring.pair_changes import pair_changes
from asr.scoring.phone_confusions import total

PAIRS = [("M", "N"), ("P", "T"), ("S", "Z"), ("B", "D")]


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def trainings(rng, rates, count, luck=0.2):
    """Thirty speakers say each pair's first phone 40 times. A training's luck scales each pair's rate."""

    def one():
        own = rates * np.exp(luck * rng.normal(size=len(PAIRS)))
        return {
            f"u{u}": Counter({pair: int(n) for pair, n in zip(PAIRS, wrong, strict=True)})
            + Counter({(a, a): 40 - int(n) for (a, _), n in zip(PAIRS, wrong, strict=True)})
            for u, wrong in enumerate(rng.binomial(40, own, (30, len(PAIRS))))
        }

    return [one() for _ in range(count)]


def test_planted_changes_are_found(rng):
    a, b = (trainings(rng, np.array(r), 5, 0.05) for r in ([0.2, 0.1, 0.05, 0.1], [0.1, 0.1, 0.15, 0.1]))
    helped, *rest, hurt = pair_changes(a, b, {})
    assert (helped.pair, hurt.pair, helped.tokens) == (("M", "N"), ("S", "Z"), 1200)
    assert helped.change.low < -10 < helped.change.high and hurt.change.low < 10 < hurt.change.high
    assert max(helped.p_holm, hurt.p_holm) < 0.01 and all(other.p_holm > 0.05 for other in rest)
    assert all(math.isnan(change.p_holm) for change in pair_changes(a[:1], b[:1], {}))


def test_the_luck_of_a_training_is_no_finding(rng):
    rates = np.full(4, 0.1)
    tables = [pair_changes(trainings(rng, rates, 3), trainings(rng, rates, 3), {}) for _ in range(40)]
    assert sum(any(change.p_holm <= 0.05 for change in table) for table in tables) <= 4
    assert np.mean([c.change.low <= 0 <= c.change.high for table in tables for c in table]) > 0.92


def test_an_ablation_pools_pairs_over_folds_and_repeats(project, capsys):
    pca = [{"monophone": {"iterations": 3, "alignments": 2}}, {"pca": {"dim": 4, "iterations": 2}}]
    overrides = {"ablate": {"variants": {"pca": {"train": pca}}}, "cross_validate": 2, "repeats": 2}
    result = asr.ablate("tiny.yaml", "out", overrides | {"phone_confusions": None}, jobs=1)
    with Path("out/phone_changes.csv").open(encoding="utf-8") as file:
        row = next(row for row in csv.DictReader(file) if row["set"] == "cross_validation")
    outcomes = [run.sets["cross_validation"].phone_outcomes for run in result.variants["pca"].run.repeats]
    counts, a, b = total(outcomes), row["phone_a"], row["phone_b"]
    assert len(outcomes[0]) == 18 and float(row["errors"]) == (counts[a, b] + counts[b, a]) / 2
    change = 100 * (float(row["errors"]) - float(row["baseline_errors"])) / int(row["tokens"])
    assert float(row["low"]) <= float(row["change"]) == pytest.approx(change, abs=1e-4)
    print_ablation(result, Path("out"))
    printed = capsys.readouterr().out
    assert "most helped" in printed and "Canonical correlations" in printed
    asr.ablate("tiny.yaml", "out", overrides, jobs=1)
    assert not Path("out/phone_changes.csv").exists()
