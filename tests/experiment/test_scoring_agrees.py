import json

import soundfile

import asr
from asr.corpus.audio import load_audio


def test_asr_score_gives_a_runs_figures_under_its_own_rules(tmp_path, small_config, cli):
    inputs = asr.check(small_config)[1]
    for name, utterances in (
        ("train", inputs.train.utterances[::4]),
        ("test", inputs.tests["test"].utterances[::6]),
    ):
        (tmp_path / name).mkdir()
        for u in utterances:
            soundfile.write(tmp_path / name / f"{u.id}.wav", load_audio(u, inputs.rate), inputs.rate)
            typed = f"ANNA: “{' '.join(u.words).lower()}, erm.” [door slams]"
            (tmp_path / name / f"{u.id}.txt").write_text(typed, encoding="utf-8")
    config = {
        "corpus": {name: str(tmp_path / name) for name in ("train", "test")},
        "text": {"replace": {"erm": ""}},
        "train": [{"monophone": {"iterations": 6, "alignments": 2}}],
        "adapt": [],
        "decode": {"lm_weight": 12, "word_penalty": 0},
    }
    ran = asr.run(config, out=tmp_path / "out", jobs=1).sets["test"].score
    result = cli("score", tmp_path / "test", tmp_path / "out/hyp/test.txt", "--json")
    values = json.loads(result.stdout)
    assert (values["errors"], values["words"], values["cer"]) == (ran.errors, ran.words, ran.cer)
    assert "replacements: erm" in result.stderr
