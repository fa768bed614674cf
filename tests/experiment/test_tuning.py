from dataclasses import replace

import numpy as np
import pytest

import asr
from asr.config.layers import BUNDLED
from asr.experiment import tuning
from asr.language.estimate import estimate_ngram
from asr.language.memorised import overlap
from asr.system.dataset import Dataset
from asr.system.held_out import HeldOut
from asr.system.recogniser import Recogniser
from asr.system.speech import group_speakers
from asr.system.system import DecodeOptions


@pytest.mark.parametrize("best", [13.45, 45.25, 5.66, 107.63, 181.02])
def test_a_far_weight_is_found_with_one_decoding_of_most_speakers(demo_run, demo_data, monkeypatch, best):
    decoded = []

    def planted(recogniser, speakers, context, language, lexicon, weights, penalties, heard):
        decoded.extend(speakers)
        return 100 * len(speakers) * (np.log2(weights / best)[:, None] ** 2 + (penalties - 1) ** 2)

    monkeypatch.setattr(tuning, "error_surface", planted)
    untuned = Recogniser(replace(demo_run.system, decode=DecodeOptions()), None)
    weights = tuning.tune(untuned, demo_data.speakers, None, None, None)[:2]
    assert weights == pytest.approx((best, 1), abs=0.02)
    assert np.median([decoded.count(speaker) for speaker in demo_data.speakers]) == 1


def test_the_beam_narrows_as_the_weight_rises_unless_it_is_set(demo_run):
    system = replace(demo_run.system, decode=DecodeOptions())
    widths = [system.with_weights(weight, 0).decode.search().width for weight in (8, 14, 26, 78)]
    assert widths == [11, 11, 8.5, 6.5]
    assert replace(system, decode=DecodeOptions(beam=13)).with_weights(78, 0).decode.beam == 13


def test_tuning_counts_errors_as_scoring_does(small_config, context, tmp_path):
    """A folding that drops every phone but one leaves few errors to count."""
    phones = asr.check(small_config).inputs.lexicon.phones
    (tmp_path / "fold.txt").write_text("".join(f"{phone}\n" for phone in phones[1:]))
    config = small_config | {"lm": {"phones": True, "fold": str(tmp_path / "fold.txt")}}
    run, inputs = asr.run(config, jobs=1), asr.check(config).inputs
    speakers = group_speakers(run.sets["dev"].utterances)
    surface = tuning.error_surface(
        Recogniser.of(run.system),
        speakers,
        context,
        inputs.language,
        inputs.lexicon,
        np.array([16.0]),
        np.zeros(1),
    )
    assert surface.item() == pytest.approx(run.sets["dev"].score.errors, abs=1)


def _sentences(seed, count):
    words = np.random.default_rng(seed).zipf(1.3, (count, 6)) % 300
    return [tuple(f"w{word}" for word in row) for row in words]


@pytest.mark.parametrize(
    ("order", "own", "other", "memorised"),
    [(3, 200, 0, True), (2, 200, 10, True), (3, 200, 1000, True), (3, 0, 1000, False), (1, 200, 0, False)],
)
def test_a_model_that_holds_the_training_text_is_recognised(order, own, other, memorised):
    train = _sentences(0, 200)
    lm = estimate_ngram(train[:own] + _sentences(1, other), order=order).word_graph()
    found = overlap(lm, train)
    assert (found.order, found.memorised) == (order, memorised)


def test_a_file_of_the_training_text_is_tuned_as_text_train_is(small_config, demo_data, tmp_path):
    (tmp_path / "all.txt").write_text("".join(" ".join(u.words) + "\n" for u in demo_data.utterances))
    corpus = {"train": str(BUNDLED / "data/demo/train")}
    config = small_config | {
        "corpus": corpus,
        "lexicon": str(BUNDLED / "data/demo/lexicon.txt"),
        "decode": {},
    }
    own, fair = (
        asr.run(config | {"lm": {"text": text}}, jobs=1).system.decode
        for text in (str(tmp_path / "all.txt"), "train")
    )
    assert own == fair


def test_words_that_only_held_out_speech_has_are_unknown_in_tuning(small_config, demo_run, demo_data):
    language, others = asr.check(small_config).inputs.language, demo_data.utterances[:3]
    unseen = tuning.with_unseen_text(language, demo_run.system, demo_data.utterances, others)
    assert set(unseen.lm.words) == {word for u in others for word in u.words}


def test_a_speaker_who_is_much_of_the_corpus_is_not_held_out_whole(demo_data):
    merged = [replace(u, speaker="main") if u.speaker > "train12" else u for u in demo_data.utterances]
    held = HeldOut.of(Dataset.of(merged, demo_data.context))
    assert 0.08 < len(held.ids) / len(merged) < 0.16
    assert len({u.speaker for u in merged if u in held}) > 8
