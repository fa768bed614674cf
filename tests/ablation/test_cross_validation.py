from pathlib import Path

import pytest

import asr
from asr.experiment import cross_validation
from asr.experiment.cross_validation import POOLED, folds
from asr.experiment.evaluation import training_data
from asr.system.dataset import Dataset


def test_folds_part_the_speakers_with_their_copies_and_twins(project, context):
    train = {"stereo_with": "train", "augment": ["speed"]}
    _, inputs, _ = asr.check("tiny.yaml", {"corpus": {"train": train}})
    tested = []
    for fold in folds(inputs, 3):
        held = fold.tests[POOLED].utterances
        trained = training_data(fold, context).utterances
        assert any(u.effects for u in trained)
        assert any(u.condition == "stereo" for u in trained)
        assert not any(u.speaker in other.id for u in held for other in trained)
        assert not {u.audio.path for u in held} & {u.audio.path for u in trained}
        tested += [u.id for u in held]
    assert sorted(tested) == [line.split()[0] for line in Path("train/text").read_text().splitlines()]


def test_nothing_is_fitted_on_a_held_out_fold(project, monkeypatch):
    """Spoil one fold's transcripts: the lexicon, LM, weights and model that decode it stay the same."""
    runs, evaluate = [], cross_validation.evaluate
    monkeypatch.setattr(cross_validation, "evaluate", lambda *a: runs.append(evaluate(*a)) or runs[-1])
    overrides = ["cross_validate=2", "lexicon=graphemes", "decode.lm_weight=null", "corpus.test={test: null}"]
    overrides.append("ablate.grid={decode.beam: [6]}")

    def first_fold():
        runs.clear()
        result = asr.ablate("tiny.yaml", None, overrides, jobs=1, cache=False)
        assert len(runs) == 2  # no system is trained on the whole set
        assert result.rows[0].result.score.errors == sum(run.sets[POOLED].score.errors for run in runs)
        system = runs[0].system
        fitted = system.lm.words, system.lexicon.phones, system.decode, system.model.gmm.means.tobytes()
        return runs[0].sets[POOLED].hypotheses, fitted

    before = first_fold()
    lines = Path("train/text").read_text().splitlines()
    Path("train/text").write_text(
        "".join(line + " жук" * (line.split()[0] in before[0]) + "\n" for line in lines)
    )
    assert first_fold() == before


def test_a_run_scores_the_folds_beside_its_test_set(project):
    result = asr.run("tiny.yaml", "out", ["cross_validate=2", "lm.phones=true"], jobs=1)
    assert any(POOLED in getattr(note, "title", "") for note in result.notes)
    assert list(result.sets) == ["test", POOLED]
    assert (
        result.sets["test"].hypotheses
        == asr.run("tiny.yaml", None, ["lm.phones=true"]).sets["test"].hypotheses
    )
    assert len(Path(f"out/hyp/{POOLED}.txt").read_text().splitlines()) == 18
    assert result.sets[POOLED].interval.unit == "speaker"


def test_more_folds_than_speakers_are_refused_at_once(project, monkeypatch):
    monkeypatch.setattr(Dataset, "map", None)
    with pytest.raises(asr.AsrError, match="6 speakers; use at most 6 folds"):
        asr.run("tiny.yaml", None, ["cross_validate=7"])
