import csv
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

import asr
from asr.experiment.set_confusions import count_outcomes
from asr.language.g2p import learning
from asr.runtime.context import open_context
from asr.scoring.phone_confusions import TimedPhones, outcomes_by_edits, outcomes_by_time, total
from asr.system.dataset import Dataset


def timed(text):
    """A letter a frame, with dots for pauses."""
    stops = [i + 1 for i in range(len(text)) if text[i : i + 2] != text[i] * 2]
    return TimedPhones([text[stop - 1].strip(".") for stop in stops], np.array(stops, int))


@pytest.mark.parametrize(
    ("said", "heard", "outcomes"),
    [
        ("..aaabbb", ".aabbbbb", ["aa", "bb"]),
        ("aaaatt..", "piiiii..", ["ai", "ti"]),
        ("aaass...", "aaa...zz", ["aa", "s"]),
        ("aab", "", ["a", "b"]),
        ("", "aa", []),
    ],
)
def test_phones_are_paired_by_time(said, heard, outcomes):
    assert outcomes_by_time(timed(said), timed(heard)) == Counter((o[0], o[1:]) for o in outcomes)


def test_a_phone_recognisers_outcomes_are_folded():
    folding = {"ao": "aa", "q": None}
    score = asr.score({"u": ["ao", "q", "s", "t"]}, {"u": ["aa", "z", "t"]}, folding=folding)
    assert outcomes_by_edits(score, folding) == {"u": Counter([("aa", "aa"), ("s", "z"), ("t", "t")])}


def test_a_run_reports_the_phones_of_its_wrong_words(small_config, demo_run, tmp_path):
    assert demo_run.sets["test"].phone_outcomes is None
    run = asr.run(small_config, tmp_path, {"phone_confusions": True}, jobs=1)
    result, system = run.sets["test"], run.system
    for id, outcomes in result.phone_outcomes.items():
        words = result.score.references[id]
        if all(len(system.lexicon.lookup(word)) == 1 for word in words):
            said = Counter(phone for phone, _ in outcomes.elements())
            assert said == Counter(system.text.phones_of(words, system.lexicon))
        if not result.score.utterances[id].errors:
            assert all(a == b for a, b in outcomes)
    with (tmp_path / "phone_confusions_test.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    swaps = sum(times for (a, b), times in total([result.phone_outcomes]).items() if b and a != b)
    assert sum(int(row["a_as_b"]) + int(row["b_as_a"]) for row in rows) == swaps > 0
    assert "Most confused phones in test" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_without_the_cache_guesses_at_test_words_stay_out_of_it(demo_run, tmp_path, monkeypatch):
    monkeypatch.setattr(learning, "SMALL", 0)
    monkeypatch.setattr(learning, "_recent", {})
    monkeypatch.setenv("ASR_CACHE", str(tmp_path))
    result = demo_run.sets["test"]
    utterance = replace(result.utterances[0], words=("nonesense",))
    with open_context(1, cache=False) as context:
        assert count_outcomes(demo_run.system, "key", Dataset.of([utterance], context), result)
    assert learning._recent
    assert not list(tmp_path.rglob("*.entry"))
