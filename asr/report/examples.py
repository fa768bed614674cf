"""Single utterances to read, see and hear: the worst recognised, and one in noise."""

from dataclasses import replace

import numpy as np
from markupsafe import Markup

from asr.arrays import Array
from asr.corpus.audio import load_audio
from asr.corpus.utterance import Utterance
from asr.errors import AsrError
from asr.experiment.results import RunResult, SetResult
from asr.report.conditions import noise_and_snr
from asr.report.media import GLOW, audio_uri, image_uri, spectrogram_uri
from asr.report.page import parts
from asr.system.frontend import Frontend
from asr.system.source import Signal

WORST = 6
LONGEST_SECONDS = 10
_MOST_WORDS = 80
_TELLING_SNR = 10.0
_HIGHEST_RATE = 16_000


def worst_utterances(result: RunResult) -> list[Markup]:
    """Those with the most errors, one for each original recording. Skipped ones are listed elsewhere."""
    skipped = {(name, s.id) for name, items in result.skipped.items() for s in items}
    ranked = [
        (len(script) - script.count("C"), name, u)
        for name, decoded in result.sets.items()
        for u in decoded.utterances
        if (script := decoded.score.scripts[u.id]).strip("C") and (name, u.id) not in skipped
    ]
    chosen: dict[object, tuple[str, Utterance]] = {}
    for _, name, u in sorted(ranked, key=lambda entry: -entry[0]):
        chosen.setdefault(_original(u).audio, (name, u))
        if len(chosen) == WORST:
            break
    rate = min(result.system.frontend.rate, _HIGHEST_RATE)
    return [_utterance(name, u, result.sets[name], rate) for name, u in chosen.values()]


def compensates(result: RunResult) -> bool:
    """Whether `noise_example` has a compensated picture."""
    return _chains(result.system.frontend)[1] is not None


def noise_example(result: RunResult, variant: str = "") -> list[Markup]:
    """Log mel spectra of an utterance near 10 dB: clean, noisy and, if the front-end does so, compensated."""
    candidates = [
        (abs(parsed[1] - _TELLING_SNR), abs(u.seconds - 3), u)
        for decoded in result.sets.values()
        for u in decoded.utterances
        if u.source and (parsed := noise_and_snr(u.condition))
    ]
    plain, compensating = _chains(result.system.frontend)
    if not candidates or plain.info.dct is None:
        return []
    noisy = min(candidates, key=lambda candidate: candidate[:2])[2]
    views = {"clean": (_original(noisy), plain), "noisy": (noisy, plain)}
    if compensating:
        views["compensated"] = noisy, compensating
    try:
        spectra = {label: log_mel(load_audio(u, chain.rate), chain) for label, (u, chain) in views.items()}
    except AsrError as error:
        return [parts().remarks(noisy.id, [str(error)])]
    if not all(spectrum.size for spectrum in spectra.values()):
        return []
    low, high = np.percentile(np.concatenate(list(spectra.values())), [1, 99.9])
    pictures = {label: image_uri(spectrum.T[::-1], low, high, GLOW) for label, spectrum in spectra.items()}
    caption = f"{noisy.id}: log mel power as the front-end's static features keep it, on one colour scale."
    title = f"One utterance in {noisy.condition}" + f", under {variant}" * bool(variant and compensating)
    return [parts().pictures(title, caption, pictures)]


def log_mel(samples: Array, frontend: Frontend) -> Array:
    """(T, bands): the smooth spectrum that has the front-end's cepstra."""
    assert frontend.info.dct is not None
    frames = frontend.features([Signal(frontend.rate, lambda: samples)]).frames
    return frames[: round(LONGEST_SECONDS / frontend.info.hop_seconds)] @ np.linalg.pinv(frontend.info.dct).T


def _chains(frontend: Frontend) -> tuple[Frontend, Frontend | None]:
    """The static chain without and with its compensation, which is whatever does not normalise.

    Both stop at the last compensating step, and share any normalisation before it.
    """
    statics = frontend.statics()
    infos, steps = statics.infos, range(len(statics.steps))
    normalising = [i for i in steps if infos[i + 1].normalised and not infos[i].normalised]
    end = max((i + 1 for i in steps if i not in normalising and infos[i + 1].dct is not None), default=0)
    plain = replace(statics, filters=(), steps=tuple(statics.steps[i] for i in normalising if i < end))
    return plain, statics.first(end) if end or statics.filters else None


def _original(u: Utterance) -> Utterance:
    return _original(u.source) if u.source else u


def _utterance(set_name: str, u: Utterance, result: SetResult, rate: int) -> Markup:
    counts, script = result.score.utterances[u.id], result.score.scripts[u.id]
    steps = list(zip(script, result.score.alignment(u.id), strict=True))
    facts = [set_name, u.speaker and f"speaker {u.speaker}", u.condition, f"{u.seconds:.1f} s"]
    facts.append(f"{counts.errors} wrong of {counts.words}")
    caption = " · ".join(filter(None, facts)) + "."
    if len(steps) > _MOST_WORDS:
        caption += f" The text stops after {_MOST_WORDS} of {len(steps):,} aligned pairs."
    try:
        samples = load_audio(u, rate)
    except AsrError as error:
        samples, caption = np.zeros(0), f"{caption} {error}"
    if len(samples) > LONGEST_SECONDS * rate:
        samples, caption = (
            samples[: LONGEST_SECONDS * rate],
            f"{caption} The audio stops at {LONGEST_SECONDS} s.",
        )
    media = (spectrogram_uri(samples, rate), audio_uri(samples, rate)) if len(samples) else None
    return parts().utterance(u.id, caption, steps[:_MOST_WORDS], media)
