"""Decoding and scoring one dev or test set."""

from collections.abc import Callable
from functools import partial

import numpy as np

from asr.corpus.audio import load_audio
from asr.corpus.utterance import Skipped, Utterance
from asr.errors import AsrError
from asr.experiment.enrolment import REJECTED, Enrolment, Passes, rejections
from asr.experiment.fitting import timed
from asr.experiment.inputs import Inputs
from asr.experiment.results import SetResult
from asr.language.lexicon import Lexicon
from asr.language.pipeline import TextPipeline
from asr.runtime.digest import digest, source_digest
from asr.runtime.progress import track
from asr.runtime.store import Store
from asr.scoring.wer import Score
from asr.system.dataset import Dataset
from asr.system.recogniser import Recogniser
from asr.system.speech import Speaker, Speech
from asr.system.system import System


def decode_set(
    recogniser: Callable[[], Recogniser],
    key: str,
    data: Dataset,
    name: str,
    enrolment: Enrolment | None = None,
) -> tuple[Passes, float]:
    """The hypotheses, and the seconds that they took. `key` identifies the recogniser."""
    store = data.context.store

    def compute() -> Passes:
        decode = (
            enrolment.decoder(recogniser(), store) if enrolment else partial(_passes, recogniser(), store)
        )
        results = list(
            track(data.context.pool.map(decode, data.speakers), f"decoding {name}", len(data.speakers))
        )
        return {step: [words for passes in results for words in passes[step]] for step in results[0]}

    key = digest("decode", key, data.audio_key, enrolment and enrolment.key(data), source_digest(__name__))
    return store.fetch(key, lambda: timed(compute))


def _passes(recogniser: Recogniser, store: Store, speaker: Speaker) -> Passes:
    names = ["first pass", *(step.stage.name for step in recogniser.system.adapters)]
    names = [
        f"{name} {names[: i + 1].count(name)}" if name in names[:i] else name for i, name in enumerate(names)
    ]
    recognition = recogniser.recognise(Speech(speaker, store))
    return rejections(recognition) | {
        name: recognition.transcripts(number) for number, name in enumerate(names)
    }


def score_set(
    system: System,
    passes: Passes,
    decoded: list[Utterance],
    unusable: list[tuple[Utterance, Skipped]],
    inputs: Inputs,
) -> tuple[SetResult, list[Skipped]]:
    """Unusable utterances get empty hypotheses, and so count as deletions."""
    rejected = {u.id: why[0] for u, why in zip(decoded, passes[REJECTED], strict=True) if why}
    passes = {name: words for name, words in passes.items() if name != REJECTED}
    skipped, lexicon = [reason for _, reason in unusable], inputs.training_lexicon
    for u, words in zip(decoded, list(passes.values())[-1], strict=True):
        if _too_short(u, system, lexicon, inputs.language.text) or (not words and _load_problem(u, system)):
            skipped.append(Skipped(u.id, why_unusable(u, system)))
    utterances = sorted([*decoded, *(u for u, _ in unusable)], key=lambda u: u.id)
    references = {u.id: inputs.reference(u) for u in utterances}
    speakers, empty = {u.id: u.speaker or u.id for u in utterances}, {s.id: () for s in skipped}
    hypotheses = [
        dict(sorted((dict(zip((u.id for u in decoded), p, strict=True)) | empty).items()))
        for p in passes.values()
    ]

    def scored(found: dict[str, tuple[str, ...]]) -> Score:
        return inputs.language.score(references, found, speakers)

    earlier = {name: scored(found) for name, found in zip(passes, hypotheses[:-1], strict=False)}
    rejected = {key: why for key, why in sorted(rejected.items()) if key not in empty}
    return SetResult(utterances, hypotheses[-1], scored(hypotheses[-1]), earlier, rejected=rejected), skipped


def _too_short(u: Utterance, system: System, lexicon: Lexicon, text: TextPipeline) -> bool:
    tying, info = system.model.tying, system.frontend.info
    if system.lexicon.phones != lexicon.phones:  # whole words
        lexicon, text = system.lexicon, system.text
    phones = sum(
        min((len(p.phones) for p in text.look_up(word, lexicon)), default=0) for word in u.words or ()
    )
    return u.seconds / info.hop_seconds < max(phones, 1) * np.diff(tying.roots).min() + 2


def _load_problem(u: Utterance, system: System) -> str:
    if u.audio.absent:
        return ""
    try:
        load_audio(u, system.frontend.rate)
    except AsrError as error:
        return str(error)
    return ""


def why_unusable(u: Utterance, system: System) -> str:
    """For an utterance that has no path."""
    too_short = f"{u.seconds:.2f} s of audio is too short for its {len(u.words or ())} words"
    return _load_problem(u, system) or too_short
