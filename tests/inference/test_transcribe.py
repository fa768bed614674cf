import json
import logging

import numpy as np
import pytest
import soundfile
import soxr

import asr
from asr.corpus.read import read_corpus
from asr.corpus.write import kaldi_table
from asr.inference.sources import gather
from asr.runtime.file_names import file_stems
from asr.segmentation.pauses import LONGEST, cut_at_pauses, levels_of


def test_a_new_process_reproduces_the_run(cli, rich_run, model_file, demo_test):
    done = cli("transcribe", model_file, demo_test)
    assert (done.returncode, done.stdout) == (0, kaldi_table(rich_run.sets["test"].hypotheses))


def test_confidences_do_not_change_the_words(rich_run, model, demo_test):
    found = list(model.transcribe_all(read_corpus(demo_test)[:24]))
    assert all(tuple(done.text.split()) == rich_run.sets["test"].hypotheses[done.id] for done in found)
    for done in found:
        start, end = done.utterance.audio.start, done.utterance.audio.end
        assert all(start <= w.start < w.end <= end and 0 < w.confidence <= 1 for w in done.words)


def test_any_rate_layout_and_type_of_array(model, spoken):
    samples = spoken[0].samples
    expected = model.transcribe(samples, model.rate).text
    stereo = np.stack([(soxr.resample(samples, model.rate, 44100) * 32000).astype(np.int16)] * 2)
    assert expected and model.transcribe(stereo, 44100).text == expected
    with pytest.raises(asr.AsrError, match="needs its sample rate"):
        model.transcribe(samples)


@pytest.mark.parametrize("seconds", [0, 0.001, 1, 40])
def test_digital_silence_has_no_words(model, seconds):
    assert model.transcribe(np.zeros(round(seconds * model.rate)), model.rate).words == []


def test_padding_moves_the_words_and_changes_none(model, spoken):
    samples, zeros = spoken[14].samples, np.zeros(10 * model.rate)
    plain, padded = (
        model.transcribe(x, model.rate) for x in (samples, np.concatenate([zeros, samples, zeros]))
    )
    assert padded.text == plain.text and padded.words[0].start == pytest.approx(
        10 + plain.words[0].start, abs=0.03
    )


def test_narrow_band_audio_is_reported(model, spoken, caplog):
    with caplog.at_level(logging.WARNING):
        model.transcribe(soxr.resample(spoken[0].samples, model.rate, 6000), 6000)
    assert "6000 Hz" in caplog.text


def test_a_long_recording_is_cut_clustered_and_adapted(rich_run, model, joined):
    done = model.transcribe(joined.path)
    alone = [w for u in joined.parts for w in rich_run.sets["test"].hypotheses[u.id]]
    errors = [asr.score({"a": joined.words}, {"a": words}).wer for words in (done.text.split(), alone)]
    assert errors[0] < errors[1] + 3
    assert 2 <= len({part.speaker for part in done.segments}) <= 8
    assert [w.start for w in done.words] == sorted(w.start for w in done.words)


def test_only_steady_silence_is_left_out():
    rng, rate = np.random.default_rng(0), 8000
    samples = rng.normal(0, 1e-3, 200 * rate).astype(np.float32)
    syllables = 1 + np.sin(np.arange(70 * rate) / rate * 25)
    samples[10 * rate : 80 * rate] *= 1 + 100 * syllables
    samples[150 * rate : 155 * rate] *= 1 + 2 * syllables[: 5 * rate]  # a faint voice
    kept = np.zeros(20_000, int)
    for start, stop in cut_at_pauses(levels_of(samples, rate)):
        assert stop - start <= LONGEST
        kept[start:stop] += 1
    assert (kept[1000:8000] == 1).all() and (kept[15_000:15_500] == 1).all() and not kept[8200:14_800].any()


def test_other_words_lexicons_and_language_models(model, spoken, tmp_path):
    one = spoken[1]
    phones = " ".join(model.system.lexicon.lookup(one.words[0])[0].phones)
    (tmp_path / "more.dic").write_text(f"Ñew {phones}\n", encoding="utf-8")
    phrase = " ".join(["Ñew", *one.words[1:]])
    listed = model.using(words=[phrase, "yes"], lexicon=tmp_path / "more.dic", reject=False)
    assert listed.transcribe(one.samples, model.rate).text == phrase
    (tmp_path / "g.jsgf").write_text("#JSGF V1.0; grammar g; public <a> = (yes | no)+;")
    assert set(model.using(lm=tmp_path / "g.jsgf").transcribe(one.samples, model.rate).text.split()) <= {
        "yes",
        "no",
    }
    (tmp_path / "alien.dic").write_text("word ʘ ǂ\n", encoding="utf-8")
    with pytest.raises(asr.AsrError, match="the model has no phones"):
        model.using(lexicon=tmp_path / "alien.dic")


def test_rescoring_chooses_among_the_alternatives(model, spoken):
    from asr.language.grammar import word_list_graph

    found = (model.transcribe(u.samples, model.rate, nbest=3) for u in spoken)
    one, done = next(
        (u, d) for u, d in zip(spoken, found, strict=True) if len(d.segments[0].alternatives) > 1
    )
    best, second = done.segments[0].alternatives[:2]
    assert best.text == done.text and best.score >= second.score
    only = word_list_graph([second.text], loop=False)
    assert model.transcribe(one.samples, model.rate, rescore=only).text == second.text


def test_a_bad_file_is_reported_and_the_rest_are_done(cli, model, model_file, spoken, tmp_path):
    (audio := tmp_path / "audio").mkdir()
    soundfile.write(audio / "good one.FLAC", spoken[0].samples, model.rate)
    (audio / "good one.txt").write_text("a transcript that the others lack")
    (audio / "junk.wav").write_text("not audio")
    soundfile.write(audio / "nan.wav", np.full(8000, np.nan), model.rate, "FLOAT")
    out, lattices = tmp_path / "out.json", tmp_path / "lattices"
    done = cli(
        "transcribe", model_file, audio, "gone.wav", "--out", out, "--nbest", 2, "--lattices", lattices
    )
    assert done.returncode == 2 and all(name in done.stderr for name in ("junk.wav", "nan.wav", "gone.wav"))
    items = {item["id"]: item for item in json.loads(out.read_text())}
    assert {key for key, item in items.items() if "error" in item} == {"junk", "nan", "gone"}
    good = items["good_one"]
    assert (
        good["text"] == good["segments"][0]["nbest"][0]["text"] == " ".join(w["word"] for w in good["words"])
    )
    assert f"W={good['words'][0]['word']}" in (lattices / "good_one.slf").read_text()
    out.write_text("my notes")
    assert (
        cli("transcribe", model_file, audio, "--out", out).returncode == 2 and out.read_text() == "my notes"
    )


def test_inputs_with_the_same_names_stay_apart(tmp_path):
    for name in ("a/ann/x.wav", "b/ann/x.wav", "y.wav", "y.flac"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    utterances, problems = gather([tmp_path / name for name in ("a", "b", "a", "y.wav", "y.flac")])
    assert not problems and len({u.id for u in utterances}) == len(utterances) == 4
    assert {u.speaker for u in utterances} == {None, "a-ann", "b-ann"}


def test_ids_never_leave_the_folder(tmp_path):
    ids = ["../up", "/abs", "..", "a\\b", "C:x", "Case", "case", "nul", "é" * 300, "a/b", "a%2Fb", "plain.1"]
    stems = file_stems(ids)
    assert stems["plain.1"] == "plain.1" and len({stem.lower() for stem in stems.values()}) == len(ids)
    for stem in stems.values():
        (tmp_path / f"{stem}.TextGrid").touch()
    assert len(list(tmp_path.glob("[!.]*"))) == len(ids)
