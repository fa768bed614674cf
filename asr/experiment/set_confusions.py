"""The phone confusions of a final system on the speech that it was scored on."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from asr.acoustic.tying import GARBAGE_ID
from asr.experiment.results import RunResult, SetResult
from asr.language.lexicon import Lexicon
from asr.runtime.digest import digest, source_digest
from asr.scoring.phone_confusions import (
    NOTHING,
    PhoneOutcomes,
    TimedPhones,
    outcomes_by_edits,
    outcomes_by_time,
    pair_of,
    total,
)
from asr.search.compile import transcript_graph
from asr.system.aligning import force
from asr.system.dataset import Dataset
from asr.system.frames import Batch
from asr.system.notes import Heatmap, Note, Table
from asr.system.speech import Speaker, Speech
from asr.system.system import System

SHOWN = 10
MOST_DRAWN = 200
"""Phones on a side of the confusion matrix."""


def count_outcomes(system: System, key: str, data: Dataset, result: SetResult) -> PhoneOutcomes:
    """Each scored utterance's outcomes. `key` identifies the system.

    The words are the final ones. Forced alignment of the reference and of the hypothesis, with the
    first-pass model, only says which phones lie opposite each other.
    """
    if system.text.unit == "phone":
        return outcomes_by_edits(result.score, system.text.folding or {})
    store, aligner, scored = data.context.store, system.settled(), set(result.hypotheses)
    texts = [
        [(u.words or (), result.hypotheses.get(u.id)) for u in speaker.utterances]
        for speaker in data.speakers
    ]

    def count(job: tuple[Speaker, list, Lexicon]) -> list[tuple[str, list[tuple[str, str, int]]]]:
        speaker, own, lexicon = job
        batch = Speech(speaker, store).features(aligner.frontend)
        said, heard = (
            _timed_phones(aligner, lexicon, batch, [pair[side] or () for pair in own]) for side in (0, 1)
        )
        return [
            (u.id, [(*outcome, times) for outcome, times in outcomes_by_time(a, b).items()])
            for u, a, b in zip(speaker.utterances, said, heard, strict=True)
            if u.id in scored
        ]

    def compute() -> list:
        jobs = []
        for speaker, own in zip(data.speakers, texts, strict=True):
            words = (word for pair in own for side in pair for word in side or ())
            jobs.append((speaker, own, system.text.lexicon_for(words, system.lexicon, store)))
        return [row for rows in data.context.pool.map(count, jobs) for row in rows]

    rows = store.fetch(digest("outcomes", key, data.key, texts, source_digest(__name__)), compute)
    return {id: Counter({(said, heard): times for said, heard, times in counts}) for id, counts in rows}


def _timed_phones(
    system: System, lexicon: Lexicon, batch: Batch, transcripts: list[tuple[str, ...]]
) -> list[TimedPhones]:
    """An utterance with no path has none. Silence, and a word with no pronunciation, count as pauses."""
    tying = system.model.tying
    spans = force(transcript_graph(transcripts, lexicon, tying), system.model, batch).phones(tying)
    names = [tying.phones[label] if label > GARBAGE_ID else NOTHING for label in spans.label.tolist()]
    edges = np.searchsorted(spans.utterance, np.arange(len(transcripts) + 1))
    return [
        TimedPhones(names[a:b], spans.stop[a:b] - origin)
        for a, b, origin in zip(edges[:-1], edges[1:], batch.bounds[:-1], strict=True)
    ]


def outcomes_of(run: RunResult, name: str) -> list[PhoneOutcomes]:
    """Each training's on one set, or none if they were not counted."""
    results = [repeat.sets[name] for repeat in run.repeats if name in repeat.sets]
    return [result.phone_outcomes for result in results if result.phone_outcomes is not None]


def confusion_notes(run: RunResult) -> list[Note]:
    """For each set whose phones were counted, a table of pairs and a matrix, over all repeats."""
    return [note for name in run.sets if (found := outcomes_of(run, name)) for note in _notes(name, found)]


def _notes(name: str, trainings: Sequence[PhoneOutcomes]) -> list[Note]:
    counts, said, errors = total(trainings), Counter[str](), Counter[tuple[str, str]]()
    for outcome, times in counts.items():
        said[outcome[0]] += times
        if pair := pair_of(outcome):
            errors[pair] += times
    pairs = sorted(errors, key=lambda pair: (-errors[pair], pair))
    tokens = np.array([said[a] + said[b] for a, b in pairs], int)
    both = np.array([errors[pair] for pair in pairs], int)
    columns = {
        "phone_a": np.array([a for a, _ in pairs], str),
        "phone_b": np.array([b for _, b in pairs], str),
        "errors": both,
        "a_as_b": np.array([counts[a, b] for a, b in pairs], int),
        "b_as_a": np.array([counts[b, a] for a, b in pairs], int),
        "tokens": tokens,
        "rate": both / tokens,
    }
    added = f", added over {len(trainings)} trainings" * (len(trainings) > 1)
    caption = (
        f"The final system on the {len(trainings[0]):,} utterances of {name}{added}. Of {said.total():,}"
        f" reference phones, {errors.total():,} were taken for another and"
        f" {sum(counts[phone, NOTHING] for phone in said):,} for nothing."
        " A rate is a share of the two phones' tokens."
    )
    table = Table(f"Most confused phones in {name}", columns, caption, f"phone_confusions_{name}.csv", SHOWN)
    if not pairs or len(said) > MOST_DRAWN:
        return [table]
    phones = tuple(sorted(said))
    shares = np.array([[100 * counts[a, b] / said[a] * (a != b) for b in phones] for a in phones])
    caption = "Percent of each reference phone (rows) that the final system took for another (columns)."
    return [table, Heatmap(f"Phone confusions in {name}", shares, phones, phones, caption)]
