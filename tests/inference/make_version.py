"""Stores a model of a new format version, from the synthetic demo speech. Later releases must open it."""

from pathlib import Path

import asr
from asr.corpus.audio import load_audio
from asr.system.model_file import VERSION

here = Path(__file__).parent
stages = [{"monophone": {"gaussians": 1}}, {"triphone": {"states": 130, "gaussians": 130}}]
stages += [{"lda": {"dim": 16, "context": 2, "gaussians": 130}}, {"sat": {"gaussians": 130}}]
config = {"corpus": "demo", "lm": {"text": "train", "order": 1}, "train": stages}
result = asr.run(config | {"decode": {"lm_weight": 8, "word_penalty": 0}}, jobs=1)
(model := asr.Model(result.system)).save(here / f"version{VERSION}.asr")
heard = [model.transcribe(load_audio(u, 16000), 16000).text for u in result.sets["test"].utterances[:12]]
(here / f"version{VERSION}.txt").write_text("".join(f"{text}\n" for text in heard))
