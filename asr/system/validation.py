"""Checking a system that came from a file, since kernels check no bounds."""

from collections.abc import Mapping

import numpy as np

from asr.acoustic.gmm import Gmm
from asr.acoustic.model import AcousticModel
from asr.acoustic.tying import Tying
from asr.language.lexicon import GARBAGE, SILENCE, Lexicon, Pronunciation
from asr.language.pipeline import TextPipeline
from asr.language.word_graph import WordGraph
from asr.search.lattice.words import CALIBRATION
from asr.system.frame_map import FrameMap
from asr.system.frames import Batch
from asr.system.frontend import Frontend
from asr.system.options import Step
from asr.system.stage import AdaptStage, FeatureSource, SpectrumStage
from asr.system.system import DecodeOptions, System


def check_system(system: object) -> None:
    """Raise ValueError unless every part has its type and range. Shapes are checked as parts are built."""
    if not isinstance(system, System):
        raise ValueError("it holds no system")
    model = system.acoustic
    _require(isinstance(model, AcousticModel) and isinstance(model.tying, Tying), "acoustic model")
    phones = system.model.tying.phones
    _require(
        all(isinstance(phone, str) for phone in phones) and phones[:2] == (SILENCE, GARBAGE), "phone set"
    )
    _require(_reals(system.model.stay), "transitions")
    for gmm in (system.model.gmm, *system.first_pass.values()):
        _require(
            isinstance(gmm, Gmm) and _reals(gmm.weights, gmm.means, gmm.variances, gmm.counts), "mixtures"
        )
        _require((gmm.variances > 0).all() and (gmm.weights >= 0).all() and gmm.packed.size, "mixtures")
    lexicon = system.lexicon
    _require(isinstance(lexicon, Lexicon) and all(map(_is_sound, lexicon.pronunciations)), "lexicon")
    _require(isinstance(system.text, TextPipeline), "text pipeline")
    _require(isinstance(system.decode, DecodeOptions), "decode settings")
    if system.calibration is not None:
        _require(_reals(system.calibration) and system.calibration.shape == CALIBRATION.shape, "calibration")
    if system.lm is not None:
        _require(isinstance(system.lm, WordGraph) and len(system.lm.starts) == 1, "language model")
        system.lm.validate()
    _require(all(_is_step(step, AdaptStage) for step in system.adapters), "adapters")
    _require(
        isinstance(system.parts, Mapping) and all(map(_are_params, system.parts.values())), "stage parts"
    )
    _check_frontend(system.frontend)
    for step in system.adapters:
        step.stage.check_params(system, step.params)


def _check_frontend(frontend: Frontend) -> None:
    _require(isinstance(frontend, Frontend) and _is_step(frontend.source, FeatureSource), "front-end")
    _require(all(isinstance(stage, SpectrumStage) for stage in frontend.filters), "front-end")
    _require(all(_is_step(step, FrameMap) for step in frontend.steps), "front-end")
    _require(all(_is_step(step, FeatureSource) for step in frontend.streams), "front-end")
    _require(type(frontend.rate) is int and 1000 <= frontend.rate <= 384_000, "sample rate")
    _require(0.25 < (frontend.speaker.warp or 1) < 4, "frequency warp")

    def trial(own: Frontend) -> Batch:
        return Batch.of([np.random.default_rng(0).normal(size=(8, own.infos[0].dim))])

    # Only a stage knows the shapes of what it has learnt, so each is tried.
    batch = trial(frontend)
    frontend.transform(batch, joining=lambda place: frontend.joining(place, batch.bounds, trial))


def _is_sound(entry: Pronunciation) -> bool:
    return (
        all(isinstance(text, str) for text in (entry.word, *entry.phones))
        and 0 <= entry.probability < np.inf
        and (entry.silence_after is None or 0 <= entry.silence_after <= 1)
        and (entry.place is None or (type(entry.place) is int and entry.place >= 0))
    )


def _is_step(step: object, kind: type) -> bool:
    return isinstance(step, Step) and isinstance(step.stage, kind) and _are_params(step.params)


def _are_params(params: object) -> bool:
    if not isinstance(params, Mapping):
        return False
    arrays = map(np.asarray, params.values())
    return all(a.dtype.kind in "biuU" or (a.dtype.kind == "f" and not np.isnan(a).any()) for a in arrays)


def _reals(*arrays: object) -> bool:
    return all(
        isinstance(a, np.ndarray) and a.dtype in (np.float32, np.float64) and np.isfinite(a).all()
        for a in arrays
    )


def _require(holds: object, part: str) -> None:
    if not holds:
        raise ValueError(f"malformed {part}")
