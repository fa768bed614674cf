"""A set of speech in fixed shards, and the passes that estimators make over it."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from itertools import pairwise
from operator import add
from typing import Any, TypeVar

import numpy as np

from asr.arrays import Array, offsets_of
from asr.corpus.utterance import Utterance
from asr.errors import AsrError
from asr.runtime.context import RunContext
from asr.runtime.digest import digest
from asr.runtime.progress import track
from asr.runtime.sharded import Cell, Sharded, loaded
from asr.system.frames import Batch
from asr.system.frontend import Frontend
from asr.system.speaker_state import SpeakerState
from asr.system.speech import Speaker, Speech, even_parts, group_speakers
from asr.system.streams import Join

R = TypeVar("R")

FEWEST_SHARDS, SHORTEST_SHARD, LONGEST_SHARD = 8, 120.0, 1500.0
"""Seconds. They fix the order in which statistics add up, so they never depend on the workers."""
MOST_SUMS = 64
REMEMBERED = 8


@dataclass(frozen=True, eq=False)
class Shard:
    speakers: tuple[Speaker, ...]

    @property
    def utterances(self) -> list[Utterance]:
        return [utterance for speaker in self.speakers for utterance in speaker.utterances]

    @property
    def transcripts(self) -> list[tuple[str, ...]]:
        return [utterance.words or () for utterance in self.utterances]

    def spans(self) -> list[tuple[Speaker, slice]]:
        """Each speaker with its run of the shard's utterances."""
        bounds = offsets_of([len(speaker.utterances) for speaker in self.speakers]).tolist()
        return [
            (speaker, slice(*span)) for speaker, span in zip(self.speakers, pairwise(bounds), strict=True)
        ]


def spread(speakers: Sequence[Speaker], seconds: float, seed: int = 0) -> list[Speaker]:
    """Speakers with about this much speech, one from each equal stretch of the list.

    Seed 0 takes the middle of each stretch, and any other seed draws from it.
    """
    count = np.clip(
        round(len(speakers) * seconds / max(sum(s.seconds for s in speakers), 1)), 1, len(speakers)
    )
    if seed:
        bounds = np.arange(count + 1) * len(speakers) // count
        return [speakers[i] for i in np.random.default_rng(seed).integers(bounds[:-1], bounds[1:])]
    return [speakers[int((i + 0.5) * len(speakers) / count)] for i in range(count)]


def _rows(columns: Sequence[Any]) -> list[tuple[Any, ...]]:
    return list(zip(*(c.cells if isinstance(c, Sharded) else c for c in columns), strict=True))


@dataclass(frozen=True, eq=False)
class Dataset:
    """Passes take a function and columns: sequences with an item for each shard, such as `shards` itself.

    The function may run on another machine. It should close over models, and not over datasets or columns.
    """

    shards: tuple[Shard, ...]
    context: RunContext

    @classmethod
    def of(cls, utterances: Sequence[Utterance], context: RunContext) -> "Dataset":
        return cls.of_speakers(group_speakers(utterances), context)

    @classmethod
    def of_speakers(cls, speakers: Sequence[Speaker], context: RunContext) -> "Dataset":
        sizes = [speaker.seconds for speaker in speakers]
        count = max(min(FEWEST_SHARDS, sum(sizes) / SHORTEST_SHARD), sum(sizes) / LONGEST_SHARD)
        parts = even_parts(sizes, 2 * math.ceil(count / 2))
        return cls(tuple(Shard(tuple(speakers[part])) for part in parts), context)

    @cached_property
    def speakers(self) -> list[Speaker]:
        return [speaker for shard in self.shards for speaker in shard.speakers]

    @cached_property
    def utterances(self) -> list[Utterance]:
        return [utterance for shard in self.shards for utterance in shard.utterances]

    @cached_property
    def seconds(self) -> float:
        return sum(speaker.seconds for speaker in self.speakers)

    @cached_property
    def audio_key(self) -> str:
        """Of the audio and its grouping, with any clean twins."""
        twins = [u.source.content for u in self.utterances if u.source]
        return digest(
            [[(speaker.name, speaker.key) for speaker in shard.speakers] for shard in self.shards], twins
        )

    @cached_property
    def key(self) -> str:
        """Of all that training can read."""
        return digest(self.audio_key, [(u.id, u.words, u.condition, u.phones) for u in self.utterances])

    def where(self, keep: Callable[[Speaker], bool]) -> "Dataset":
        return Dataset.of_speakers([speaker for speaker in self.speakers if keep(speaker)], self.context)

    def originals(self) -> "Dataset":
        """Without augmented copies and recorded twins."""
        if not any(u.source for u in self.utterances):
            return self
        return self.remember(
            "originals", lambda: self.where(lambda speaker: not speaker.utterances[0].source)
        )

    def clean(self) -> "Dataset":
        """The same shards with each copy replaced by its clean twin, where they are frame-aligned."""

        def twin(u: Utterance) -> Utterance:
            kept = tuple(effect for effect in u.effects if effect.stretch != 1)
            return replace(u.source, effects=kept) if u.source else u

        def cleaned(shard: Shard) -> Shard:
            return Shard(tuple(Speaker(s.name, tuple(map(twin, s.utterances))) for s in shard.speakers))

        return self.remember("clean", lambda: Dataset(tuple(map(cleaned, self.shards)), self.context))

    def map(self, function: Callable[..., R], *columns: Any, description: str = "") -> Iterator[R]:
        """function(*items of the columns) for each shard, in shard order."""
        return self._run(lambda row: function(*map(loaded, row)), _rows(columns), description)

    def sum(self, function: Callable[..., R], *columns: Any, description: str = "") -> R:
        """Each task adds up a run of shards where it is, so a pass returns at most MOST_SUMS results."""

        def subtotal(rows: list[tuple[Any, ...]]) -> R:
            return reduce(add, (function(*map(loaded, row)) for row in rows))

        rows = _rows(columns)
        runs = [rows[part] for part in even_parts([1] * len(rows), MOST_SUMS)]
        return reduce(add, self._run(subtotal, runs, description))

    def _run(self, task: Callable[[Any], R], items: Sequence[Any], description: str) -> Iterator[R]:
        results = self.context.pool.map(task, items)
        yield from track(results, description, len(items)) if description else results

    def sharded(self, function: Callable[..., R], *columns: Any, description: str = "") -> Sharded[R]:
        """Like `map`, with the results kept on disk."""
        column: Sharded[R] = Sharded(self.context.scratch)
        folder = column.folder
        column.cells += self.map(
            lambda *row: Cell.write(function(*row), folder), *columns, description=description
        )
        return column

    def remember(self, key: str, make: Callable[[], R]) -> R:
        """Keep the last few values, so that consecutive stages share their columns."""
        memory = self.context.memories.setdefault(self.key, {})
        value = memory[key] = memory.pop(key) if key in memory else make()
        for oldest in list(memory)[:-REMEMBERED]:
            del memory[oldest]
        return value

    def features(
        self, frontend: Frontend, speakers: Mapping[str, SpeakerState] | None = None
    ) -> Sharded[Batch]:
        """Each shard's frames, with the warp and transforms of each speaker whose key is in `speakers`."""
        if not self.shards:
            raise AsrError("there is no usable speech in the set")
        states = [
            [(speakers or {}).get(s.key, frontend.speaker) for s in shard.speakers] for shard in self.shards
        ]
        warps = [[state.warp or 1.0 for state in row] for row in states]
        statics, store = frontend.statics(), self.context.store
        done, plain = len(statics.steps), frontend.for_speaker(SpeakerState())

        def extract(shard: Shard, own: list[float]) -> Batch:
            pairs = zip(shard.speakers, own, strict=True)
            return Batch.join(
                [Speech(s, store).features(statics.for_speaker(SpeakerState(w))) for s, w in pairs]
            )

        def finish(shard: Shard, batch: Batch, own: list[SpeakerState], wide: Batch | None) -> Batch:
            def speaker(span: slice, state: SpeakerState) -> Batch:
                joining = None if wide is None else lambda _: wide.part(span).frames
                return frontend.for_speaker(state).transform(batch.part(span), done, joining=joining)

            return Batch.join([speaker(span, s) for (_, span), s in zip(shard.spans(), own, strict=True)])

        def join(shard: Shard, batch: Batch) -> Batch:
            return Batch(
                np.concatenate(
                    [
                        Speech(speaker, store).joining(frontend, batch.part(span).bounds, done)
                        for speaker, span in shard.spans()
                    ]
                ),
                batch.bounds,
            )

        def finished() -> Sharded[Batch]:
            wide: Any = [None] * len(self.shards)
            if isinstance(frontend.steps[done].stage, Join):
                wide = self.remember(
                    f"wide {plain.keys[done + 1]}", lambda: self.sharded(join, self.shards, base)
                )
            return self.sharded(finish, self.shards, base, states, wide)

        key = digest(statics.key, warps)
        base = self.remember(key, lambda: self.sharded(extract, self.shards, warps, description="features"))
        if len(frontend.steps) == len(statics.steps):
            return base
        transforms = [state.transforms for row in states for state in row]
        key = digest(key, plain.key, [step.key for step in frontend.steps], transforms)
        return self.remember(key, finished)

    def sample_frames(self, frontend: Frontend, limit: int) -> Array:
        """About `limit` frames at most, evenly spread over the set."""
        stride = max(1, math.ceil(self.seconds / frontend.info.hop_seconds / limit))
        return self.thinned(stride, lambda batch: batch.frames, self.features(frontend))

    def thinned(self, stride: int, rows: Callable[..., Array], *columns: Any) -> Array:
        """Every `stride`th of the rows that `rows` makes of each shard. The seed chooses the first."""
        seed = self.context.seed

        def thin(*items: Any) -> Array:
            made = rows(*items)
            return made[seed % max(min(stride, len(made)), 1) :: stride].copy()

        return np.concatenate(list(self.map(thin, *columns)))
