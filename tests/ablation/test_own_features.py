import re
from pathlib import Path

import numpy as np
import pytest

import asr

PAGE = (Path(__file__).parents[2] / "docs/own-features.md").read_text(encoding="utf-8")
EXAMPLES = dict(re.findall(r"as `(\w+)\.py`:\n\n```python\n(.*?)```", PAGE, re.DOTALL))


@pytest.mark.parametrize(("name", "dim"), [("lfcc", 13), ("parcor", 9)])
def test_the_documented_source_trains_and_transcribes(project, name, dim):
    Path(f"{name}.py").write_text(EXAMPLES[name])
    overrides = [f"plugins=[{name}.py]", f"frontend=[{name}, cmn, deltas]", "corpus.test=train"]
    result = asr.run("tiny.yaml", "out", overrides, jobs=1)
    assert result.sets["test"].score.wer < 50
    model = asr.load("out/model.asr", plugins=[f"{name}.py"])
    assert model.transcribe(next(Path("train").glob("*.wav"))).words
    assert model.system.frontend.extract(np.zeros(0, np.float32)).shape == (0, dim)
    assert model.features(np.zeros(8000), 8000).shape == (98, 3 * dim)
    assert model.stream(8000).feed(np.zeros(10)) == ""


def test_stages_shows_a_plug_in(cli, tmp_path):
    (tmp_path / "lfcc.py").write_text(EXAMPLES["lfcc"])
    assert "bands: 24" in cli("stages", "lfcc", "--plugin", tmp_path / "lfcc.py").stdout
    missing = cli("stages", "--plugin", tmp_path / "none.py")
    assert missing.returncode == 2 and "none.py" in missing.stderr
