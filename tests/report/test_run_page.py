import base64
import io
import re
from dataclasses import replace

import numpy as np
import soundfile

from asr.corpus.audio import load_audio
from asr.corpus.utterance import AudioSource, Skipped
from asr.report.conditions import condition_counts
from asr.report.examples import LONGEST_SECONDS, WORST, log_mel
from asr.report.html import render_run
from asr.system.frontend import Frontend
from asr.system.options import Step
from asr.system.stage import FrameStage
from frontends.cepstra import Fbank, Mfcc


def card(page, title):
    return re.search(rf"<h3>{re.escape(title)}</h3>(.*?)</article>", page, re.S)[1]


def rows(page, title):
    found = re.findall(r"<tr>(.*?)</tr>", card(page, title))
    return [re.findall(r"<t[dh][^>]*>([^<]+)</t[dh]>", row) for row in found]


def sounds(page):
    found = re.findall(r'data:audio/flac;base64,([^"]*)', page)
    return [soundfile.read(io.BytesIO(base64.b64decode(data))) for data in found]


def showing(run, **sets):
    return render_run(replace(run, sets=sets))


def test_a_real_run_has_its_result_first_and_its_record_last(demo_run):
    page, score = render_run(demo_run), demo_run.sets["test"].score
    assert re.findall("<h2>(.*?)</h2>", page)[0] == "Result"
    assert f"{score.wer:.2f}%" in card(page, "test")
    assert "used for tuning" not in card(page, "test")
    assert f"{demo_run.notes[-1].gaussians:,} Gaussians" in card(page, "Training curves")
    assert [row[0] for row in rows(page, "Time per stage")[1:]] == [step for step, _ in demo_run.timings]
    assert "lm_weight: 16" in card(page, "Resolved config")
    assert ["numpy", np.__version__] in rows(page, "Versions")
    assert "Conditions" not in page


def test_the_worst_utterance_comes_first_with_its_own_audio(demo_run, spoken, decoded):
    worst = spoken[9]
    page = showing(demo_run, test=decoded(spoken, lambda u: u.words + ("um",) * (3 if u is worst else 1)))
    heard = sounds(page)
    assert len(heard) == WORST
    np.testing.assert_allclose(heard[0][0], load_audio(worst, heard[0][1]), atol=1e-4)
    assert card(page, worst.id).count('<span class="I"><bdi>–</bdi><bdi>um</bdi>') == 3
    assert rows(page, "Most confused words")[1] == ["(nothing)", "um", str(len(spoken) + 2)]


def test_long_and_lost_recordings(demo_run, spoken, decoded, tmp_path):
    long = replace(spoken[0], audio=AudioSource(spoken[0].audio.path), words=("a",) * 5000)
    lost = replace(spoken[1], audio=AudioSource(tmp_path / "gone.wav"))
    page = showing(demo_run, test=decoded([long, lost], lambda u: ()))
    assert [len(samples) / rate for samples, rate in sounds(page)] == [LONGEST_SECONDS]
    assert card(page, long.id).count("<bdi>") < 200
    assert "no such file" in card(page, lost.id)


def test_skipped_utterances_are_listed_and_not_played(demo_run, spoken, decoded):
    run = replace(demo_run, skipped={"test": [Skipped(spoken[0].id, "too short")]}, warnings=["a & b"])
    page = showing(run, test=decoded(spoken[:1], lambda u: ()))
    assert rows(page, "Skipped utterances: 1")[1] == ["test", spoken[0].id, "too short"]
    assert "a &amp; b" in card(page, "Warnings")
    assert not sounds(page)


def test_infinite_rates_and_intervals(demo_run, spoken, decoded):
    silent = [replace(spoken[0], words=())]
    page = showing(demo_run, test=decoded(silent, lambda u: ("um",), unadapted=lambda u: ("um",)))
    assert "∞%" in card(page, "test")
    assert "0.00 to ∞" in card(page, "test")
    assert not re.search(r'[">:](nan|inf)\b', page)


def test_speakers_before_and_after_adaptation(demo_run, noisy_set, spoken):
    page = showing(demo_run, test=noisy_set)
    assert rows(page, "WER by speaker")[1] == [spoken[0].speaker, "34", "120", "100.00", "28.33"]
    assert "1 of 1 speakers gain" in card(page, "Before and after adaptation")


def test_noise_by_snr(demo_run, noisy_set, spoken, decoded):
    page = showing(demo_run, noisy=noisy_set, clean=decoded(spoken, lambda u: u.words))
    assert rows(page, "WER % by noise and SNR") == [
        ["noise", "20 dB", "10 dB", "-5 dB", "mean"],
        ["cafe", "10.0", "30.0", "60.0", "33.3"],
        ["white_hiss", "0.0", "20.0", "50.0", "23.3"],
        ["(all noises)", "5.0", "25.0", "55.0", "28.3"],
    ]
    assert card(page, "WER against SNR").count("<circle") == 9
    assert rows(page, "WER by condition")[1][::3] == ["clean: original", "0.00"]
    assert len(sounds(page)) == 2, "one for each original recording"


def test_sets_that_share_a_condition_are_not_pooled(noisy_set):
    counts = condition_counts({"dev": noisy_set, "test": noisy_set})
    assert counts["dev: cafe_10dB"].words == counts["test: cafe_10dB"].words == 20


class Quieter(FrameStage):
    name = "quieter"

    def apply_speaker(self, batch, info, params):
        return batch.with_frames(batch.frames - info.dct.sum(axis=1))


def test_the_compensated_picture_appears_only_with_compensation(demo_run, noisy_set):
    def pictures(frontend):
        run = replace(demo_run, system=replace(demo_run.system, frontend=frontend))
        found = card(showing(run, test=noisy_set), "One utterance in cafe_10dB")
        return {label: uri for uri, label in re.findall(r'src="(.*?)" alt="Spectrogram, (\w+)"', found)}

    frontend = demo_run.system.frontend
    assert list(pictures(frontend)) == ["clean", "noisy"]
    for at in (0, 1):  # before and after the mean is removed
        found = pictures(
            replace(frontend, steps=(*frontend.steps[:at], Step(Quieter()), *frontend.steps[at:]))
        )
        assert list(found) == ["clean", "noisy", "compensated"]
        assert len(set(found.values())) == 3


def test_log_mel_from_all_the_cepstra_is_the_filter_bank(spoken):
    samples = load_audio(spoken[0], 16000)
    mfcc, fbank = (Frontend(16000, Step(s)) for s in (Mfcc(num_bands=20, num_ceps=20), Fbank(num_bands=20)))
    np.testing.assert_allclose(log_mel(samples, mfcc), fbank.extract(samples), atol=1e-3)
