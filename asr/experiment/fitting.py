"""Training a config's system, with the result of every stage cached under what made it."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TypeVar

from numba.core.event import install_timer

from asr.config.schema import Config
from asr.experiment.inputs import Inputs
from asr.runtime.digest import digest, file_digest, source_digest
from asr.system import codec
from asr.system.arrangement import frame_stages
from asr.system.dataset import Dataset
from asr.system.frontend import Frontend
from asr.system.options import Step
from asr.system.registry import register
from asr.system.stage import AdaptStage, FrameStage, TrainStage
from asr.system.streams import Join
from asr.system.system import System
from asr.training.first_pass import with_first_pass

T = TypeVar("T")
_OWN_SOURCE = file_digest(Path(__file__))

Timings = tuple[tuple[str, float], ...]
"""Each step's name and the seconds that it took when it was computed."""


@dataclass(frozen=True, eq=False)
class Fitted:
    system: System
    key: str
    timings: Timings


def timed(work: Callable[[], T]) -> tuple[T, float]:
    """The result and its seconds, less those spent compiling or loading kernels."""
    start, compiling = time.perf_counter(), list[float]()
    with install_timer("numba:compiler_lock", compiling.append):
        result = work()
    return result, max(0.0, time.perf_counter() - start - sum(compiling))


def fit(config: Config, inputs: Inputs, data: Dataset, begin_on: Dataset | None = None) -> Fitted:
    """Loads the last result that is cached, and computes only those after it.

    With `begin_on`, the front-end and the first training stage learn from that, and the rest from `data`.
    """
    for stage in (*config.frontend, *config.train, *config.adapters):
        register(type(stage))  # cached systems name their stages, and two plug-ins may use one name
    head, frames = Frontend.head_of(config.frontend, inputs.rate), frame_stages(config.frontend, inputs.rate)
    narrow, wide = ([stream.key for stream in head.beside(wide)] for wide in (False, True))
    code = _OWN_SOURCE, source_digest(with_first_pass.__module__), source_digest(codec.__name__)
    start = System(head, inputs.training_lexicon, inputs.language.text, fine_boundaries=True)
    early = begin_on or data
    keys = [digest(head.key, narrow, early.key, start.lexicon.key, start.text.key, data.context.seed, code)]
    steps: list[tuple[str, Callable[[System], System]]] = []
    first, modelled = (
        d.originals() if config.corpus.train.copies == "frontend" else d for d in (early, data)
    )
    for stages, function, speech in (
        (frames, _fit_frames, early),
        (config.train[:1], _train, first),
        (config.train[1:], _train, modelled),
        (config.adapters, _fit_adapter, modelled),
    ):
        for stage in stages:
            # Stages before the first projection are the same whatever the wide streams, so they are shared.
            joined = wide if "projection" in stage.place().makes else []
            keys.append(digest(keys[-1], stage.key(), speech.key, joined))
            steps.append((stage.name, partial(function, stage, speech)))  # type: ignore[arg-type]
        if function is _train and any(stage.place().adapter for stage in stages):
            keys.append(digest(keys[-1], "first pass"))
            steps.append(("first-pass model", partial(with_first_pass, data=speech)))

    def after(count: int) -> tuple[System, Timings]:
        if count == 0:
            return start, ()

        def compute() -> tuple[System, Timings]:
            (system, timings), (name, step) = after(count - 1), steps[count - 1]
            system, seconds = timed(partial(step, system))
            return system, (*timings, (name, seconds))

        system, timings = data.context.store.fetch(keys[count], compute, codec.CODEC)
        return replace(system, frontend=replace(system.frontend, streams=head.streams)), timings

    system, timings = after(len(steps))
    return Fitted(system, keys[-1], timings)


def _fit_frames(stage: FrameStage | Join, data: Dataset, system: System) -> System:
    params = {} if isinstance(stage, Join) else stage.fit(data, system.frontend)
    return replace(system, frontend=system.frontend.then(stage, params))


def _train(stage: TrainStage, data: Dataset, system: System) -> System:
    return stage.train(system, data)


def _fit_adapter(stage: AdaptStage, data: Dataset, system: System) -> System:
    """Arrays whose names begin with _ serve the notes alone, and stay out of the model file."""
    params = stage.fit(system, data)
    step = Step(stage, {name: array for name, array in params.items() if not name.startswith("_")})
    return replace(system, adapters=(*system.adapters, step)).noting(*stage.notes(params))
