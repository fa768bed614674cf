"""Recording level, room tone and labels that hold several voices make no difference."""

from dataclasses import replace

import numpy as np
import pytest
import soundfile

import asr
from asr.corpus.utterance import AudioSource, Utterance
from asr.experiment.speaker_groups import regrouped
from asr.segmentation.bic import cluster_if_mixed, cluster_scatters, scatter
from asr.segmentation.levels import USUAL_DB, Sound, gains, sound_of, true_levels
from asr.system.dataset import Dataset

RATE = 16000


def noise(seconds, deviation, seed=0):
    return (deviation * np.random.default_rng(seed).standard_normal(round(seconds * RATE))).astype(np.float32)


def in_room_tone(samples):
    tone = np.resize(np.concatenate([samples[:1500], samples[:-1500:-1]]), 5 * RATE)
    return np.concatenate([tone, samples, tone])


def sound(*pieces):
    return sound_of(true_levels(np.concatenate([noise(*piece) for piece in pieces]), RATE))


@pytest.fixture(scope="module")
def rewritten(rich_run, spoken, tmp_path_factory):
    """Two speakers' utterances, with `change(samples, number)` applied to their audio."""

    def rewrite(change):
        folder, utterances = tmp_path_factory.mktemp("changed"), []
        for i, (u, own) in enumerate(zip(rich_run.sets["test"].utterances[:24], spoken, strict=False)):
            samples, path = change(own.samples, i), folder / f"{u.id}.wav"
            soundfile.write(path, samples, RATE, "FLOAT")
            utterances.append(
                replace(u, audio=AudioSource(path), seconds=len(samples) / RATE, content=str(path))
            )
        return utterances

    return rewrite


@pytest.mark.parametrize("scale", [1, 1e-6])
def test_only_long_room_tone_is_cut_and_a_click_does_not_end_it(scale):
    tone, speech = 1e-3 * scale, 0.1 * scale
    found = sound((2, tone), (0.02, speech), (2.98, tone), (1, speech), (1, tone))
    assert (found.lead, found.tail) == pytest.approx((4.7, 0), abs=0.02)
    assert found.level - found.background == pytest.approx(40, abs=1)
    assert sound((3, 0), (0.3, tone), (1, speech), (2, tone))[2:] == pytest.approx((2.7, 1.7), abs=0.02)


def test_soft_speech_and_steady_noise_are_not_cut():
    syllables = [(0.15, 1e-2), (0.2, 1e-3)] * 10
    assert sound(*syllables, (1, 0.3))[2:] == sound((6, 0.01))[2:] == (0, 0)
    assert sound((1, 0)) is None


def test_gains_undo_a_changed_level_but_not_a_raised_voice_and_never_make_noise_loud():
    usual, raised, turned_down, hiss = Sound(-35, -70), Sound(-28, -70), Sound(-43, -78), Sound(-70, -71)
    assert gains([usual, usual, usual, raised, turned_down, hiss, None]) == [0, 0, 0, 0, 8, 0, 0]
    assert gains([Sound(-95, -130), Sound(-96, -131), Sound(-94, -131)]) == [USUAL_DB + 95] * 3


def test_a_label_is_split_by_large_differences_alone_however_much_speech_it_has():
    rng = np.random.default_rng(0)

    def speech(shift, count):
        return scatter(rng.standard_normal((count, 500, 13)) + shift)

    alike = np.concatenate([speech(0, 40), speech(0.6, 40)])
    assert cluster_scatters(alike, 3).any()
    assert not cluster_if_mixed(alike).any()
    assert cluster_if_mixed(np.concatenate([speech(0, 80), speech(2, 4)])).tolist() == [0] * 80 + [1] * 4


@pytest.mark.parametrize(
    "change",
    [lambda x, i: x * 1e-4, lambda x, i: x * (0.03 if i % 3 == 0 else 1), lambda x, i: in_room_tone(x)],
    ids=["very quiet", "mixed levels", "room tone"],
)
def test_a_labelled_corpus_is_recognised_as_well(model, rewritten, change):
    plain, changed = (
        {done.id: done.text.split() for done in model.transcribe_all(rewritten(how))}
        for how in (lambda x, i: x, change)
    )
    said = {u.id: u.words for u in rewritten(change)}
    assert asr.score(said, changed).errors <= asr.score(said, plain).errors + 3


def test_an_array_gives_the_same_words_and_times(model, spoken):
    u = spoken[0]
    plain, padded = (model.align(x, u.words, RATE) for x in (u.samples, 1e-4 * in_room_tone(u.samples)))
    times = [np.array([word[1:3] for word in done.words]) for done in (plain, padded)]
    assert times[1] - 5 == pytest.approx(times[0], abs=0.05)
    assert (padded.phones[0].start, padded.phones[-1].end) == pytest.approx((0, padded.utterance.seconds))
    assert padded.utterance.seconds == pytest.approx(plain.utterance.seconds + 10)
    assert model.transcribe(1e-4 * u.samples, RATE).text == model.transcribe(u.samples, RATE).text != ""


def test_a_run_levels_cuts_and_splits_its_sets_and_their_copies(rich_run, rewritten, context):
    plain = rewritten(lambda x, i: x)
    given = [replace(u, speaker="wavs") for u in rewritten(lambda x, i: 1e-3 * in_room_tone(x))]
    copies = [replace(u, id=f"copy-{u.id}", condition="copy", source=u) for u in given]
    data = regrouped(Dataset.of(given + copies, context), "labels", rich_run.config, RATE)
    found = {u.id: u for u in data.utterances}
    assert {u.speaker for u in data.utterances} == {"wavs"}
    assert sum(found[u.id].voice == int(u.speaker[-1]) for u in plain) >= len(plain) - 2
    for u in plain:
        own, copy = found[u.id], found[f"copy-{u.id}"]
        assert own.seconds == pytest.approx(u.seconds, abs=0.8)
        assert own.gain == pytest.approx(60, abs=12)
        assert (copy.source, copy.audio, copy.gain, copy.voice) == (own, own.audio, own.gain, own.voice)


def test_results_keep_the_users_label(model, rewritten):
    given = [replace(u, speaker="wavs") for u in rewritten(lambda x, i: x)]
    found = list(model.transcribe_all(given))
    assert {(done.utterance.speaker, done.segments[0].speaker) for done in found} == {("wavs", "wavs")}


def test_a_labelled_recording_of_several_voices_is_cut_as_an_unlabelled_one_is(model, joined):
    labelled = Utterance("joined", AudioSource(joined.path), speaker="wavs")
    (done,) = model.transcribe_all([labelled])
    assert len({part.speaker for part in done.segments}) > 1
    assert done.text == model.transcribe(joined.path).text
