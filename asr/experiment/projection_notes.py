"""A projection's tables and figures, over all the folds and repeats of a run."""

from collections.abc import Mapping, Sequence

import numpy as np

from asr.acoustic.tying import GARBAGE_ID
from asr.arrays import Array
from asr.system.notes import Heatmap, Note, Plot, Series, Table
from asr.system.projection_record import PhonePairs, ProjectionRecord

ALIKE = 0.99
"""A canonical correlation over this counts as a direction that LDA keeps too."""
MOST_ROWS = 100_000
"""Past this many pairs of phones or whole words, the farthest of those never confused are left out."""
SHOWN = 10


def projection_notes(records: Sequence[ProjectionRecord]) -> list[Note]:
    """`records` has one for each training."""
    if not records:
        return []
    stage, counted = records[0].stage, [record.pairs for record in records if record.pairs]
    notes = _phone_notes(stage, counted) if counted else []
    return notes + _correlation_notes(records) if differs_from_lda(records) else notes


def differs_from_lda(records: Sequence[ProjectionRecord]) -> bool:
    """False if there was no projection, or only plain LDA, which is not worth comparing with itself."""
    return any(record.stage != "lda" or record.correlations.min(initial=1) < 1 - 1e-6 for record in records)


def mean_correlations(records: Sequence[ProjectionRecord]) -> Array:
    """The mean over trainings of the largest canonical correlation with LDA, of the second, and so on."""
    size = min(len(record.correlations) for record in records)
    return np.mean([record.correlations[:size] for record in records], axis=0)


def likeness_table(variants: Mapping[str, Sequence[ProjectionRecord]], heading: str, file: str) -> Table:
    """A row for each named projection, which says how near its subspace is to LDA's."""
    found = [mean_correlations(records) for records in variants.values()]
    return Table(
        "Canonical correlations with LDA's subspace",
        {
            heading: np.array(list(variants)),
            "dimensions": np.array([len(values) for values in found]),
            f"over {ALIKE}": np.array([np.count_nonzero(values > ALIKE) for values in found]),
            "mean": np.array([values.mean() if len(values) else np.nan for values in found]),
            "least": np.array([values[-1] if len(values) else np.nan for values in found]),
        },
        "Against LDA of the same input, classes and dimensions, averaged over any folds and repeats."
        " If all are near 1, the projection has found LDA's features again.",
        file,
        len(variants),
    )


def _correlation_notes(records: Sequence[ProjectionRecord]) -> list[Note]:
    stage, values = records[0].stage, mean_correlations(records)
    plot = Plot(
        f"{stage}: canonical correlations with LDA's subspace",
        "canonical direction",
        "correlation",
        (Series(stage, np.arange(1, len(values) + 1), values, "points"),),
        f"{np.count_nonzero(values > ALIKE)} of {len(values)} are over {ALIKE}.",
    )
    return [likeness_table({stage: records}, "projection", "canonical_correlations.csv"), plot]


def _phone_notes(stage: str, counted: Sequence[PhonePairs]) -> list[Note]:
    phones = tuple(dict.fromkeys(phone for pairs in counted for phone in pairs.phones))

    def stacked(member: str) -> Array:
        """Each training's arrays over all the phones, with NaN for those that it lacks."""
        arrays = [getattr(pairs, member) for pairs in counted]
        out = np.full((len(arrays), *arrays[0].shape[:-2], len(phones), len(phones)), np.nan)
        for target, pairs, array in zip(out, counted, arrays, strict=True):
            places = np.array([phones.index(phone) for phone in pairs.phones])
            target[..., places[:, None], places] = array
        return out

    frames = np.nansum(stacked("frames"), axis=0).astype(int)
    distances, weights = (
        np.ma.masked_invalid(stacked(member)).mean(axis=0).filled(np.nan)
        for member in ("distances", "weights")
    )
    columns, speech = _pair_columns(stage, phones, frames, distances, weights), _speech(counted)
    wrong = [1 - np.trace(table) / max(table.sum(), 1) for table in frames]
    each = [f"{name}_{column}" for name in ("lda", stage) for column in ("a_as_b", "b_as_a", "rate")]
    table = Table(
        f"Most confused phones, under plain LDA and under {stage}",
        columns,
        f"{speech} {wrong[0]:.2%} got the wrong phone under LDA and {wrong[1]:.2%} under {stage}."
        " A rate is a share of the two phones' frames. Under LDA every weight is 1.",
        "phone_confusions.csv",
        SHOWN,
        ("phone_a", "phone_b", *each, "distance", "weight"),
    )
    changes = [_changed(stage, columns, sign) for sign in (1, -1)]
    return [table, *changes, _heatmap(phones, frames[0]), _class_table(stage, counted)]


def _speech(counted: Sequence[PhonePairs]) -> str:
    minutes = np.mean([pairs.seconds for pairs in counted]) / 60
    added = f" Counts are added over {len(counted)} trainings (every fold and repeat)." * (len(counted) > 1)
    return f"Frames of {minutes:.1f} minutes of training speech, {counted[0].method}.{added}"


def _pair_columns(
    stage: str, phones: Sequence[str], frames: Array, distances: Array, weights: Array
) -> dict[str, Array]:
    """Pairs of speech phones, most errors under LDA first, and the nearest first among equals."""
    speech = np.flatnonzero(np.isfinite(np.diag(distances[0])) & (np.arange(len(phones)) > GARBAGE_ID))
    i, j = (speech[side] for side in np.triu_indices(len(speech), 1))
    errors = frames[:, i, j] + frames[:, j, i]
    order = np.lexsort((distances[0, i, j], -errors[1], -errors[0]))
    order = order[: max(MOST_ROWS, np.count_nonzero(errors.sum(axis=0)))]
    i, j, totals = i[order], j[order], frames.sum(axis=2)
    columns = {"phone_a": np.array(phones)[i], "phone_b": np.array(phones)[j]}
    for name, table, total, both in zip(("lda", stage), frames, totals, errors[:, order], strict=True):
        columns |= {f"{name}_errors": both, f"{name}_a_as_b": table[i, j], f"{name}_b_as_a": table[j, i]}
        columns[f"{name}_rate"] = both / np.maximum(total[i] + total[j], 1)
    return columns | {
        "distance": distances[0, i, j],
        "weight": weights[i, j],
        "lda_distance": distances[1, i, j],
        f"{stage}_distance": distances[2, i, j],
        "frames": totals[0, i] + totals[0, j],
    }


def _changed(stage: str, columns: dict[str, Array], sign: int) -> Table:
    saved = sign * (columns["lda_errors"] - columns[f"{stage}_errors"])
    top = np.argsort(-saved, kind="stable")[: min(SHOWN, np.count_nonzero(saved > 0))]
    shown = ("phone_a", "phone_b", "lda_errors", f"{stage}_errors", "distance", "weight")
    return Table(
        f"{stage}: pairs most {'helped' if sign > 0 else 'hurt'} on training speech",
        {name: columns[name][top] for name in shown},
        "By the change in confused frames against plain LDA. Some pairs change by chance; an ablation tests"
        " the changes on test speech.",
    )


def _heatmap(phones: tuple[str, ...], frames: Array) -> Heatmap:
    shares = 100 * frames / np.maximum(frames.sum(axis=1, keepdims=True), 1)
    np.fill_diagonal(shares, 0)
    caption = "Percent of each aligned phone's training frames (rows) decoded as another (columns)."
    return Heatmap("Phone confusions under plain LDA", shares, phones, phones, caption)


def _class_table(stage: str, counted: Sequence[PhonePairs]) -> Table:
    """Each training has its own tied states, so their rows follow one another and are not added."""
    tables = [pairs.classes for pairs in counted]
    columns = {name: np.concatenate([table[name] for table in tables]) for name in tables[0]}
    sizes = [len(table["kind"]) for table in tables]
    return Table(
        f"{stage}: confusions between its classes",
        columns | {"training": np.repeat(np.arange(1, len(tables) + 1), sizes)},
        f"The same frames by class. Counts are under plain LDA, and error_rate_after is under {stage}."
        " A tied state is named after its commonest triphone: K-EY+T.2 is the second state of EY.",
        "confusions.csv",
    )
