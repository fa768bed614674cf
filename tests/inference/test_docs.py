import re
from pathlib import Path

import pytest
import soundfile

DOCS = Path(__file__).parents[2] / "docs"


@pytest.mark.parametrize("page", ["using-models.md", "formats.md"])
def test_the_python_examples_run(page, model, whole_words, spoken, tmp_path, monkeypatch, capsys):
    if page == "formats.md":
        pytest.importorskip("hmmlearn")
    monkeypatch.chdir(tmp_path)
    model.save("model.asr")
    whole_words.save("whole_words.asr")
    soundfile.write("speech.wav", spoken[1].samples, whole_words.rate)
    exec("\n".join(re.findall(r"```python\n(.*?)```", (DOCS / page).read_text("utf-8"), re.DOTALL)), {})
    heard = (whole_words if page == "formats.md" else model).transcribe("speech.wav").text
    assert heard and heard in capsys.readouterr().out.splitlines()
