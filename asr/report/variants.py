"""What each variant of an ablation has to say for itself, within a bound on the page's size."""

from markupsafe import Markup

from asr.corpus.utterance import Skipped
from asr.experiment.results import AblationResult, RunResult, VariantResult
from asr.report.conditions import by_condition
from asr.report.errors import errors_of_sets
from asr.report.notes import draw_notes
from asr.report.page import parts
from asr.report.record import times

BUDGET = 5_000_000
"""Characters for all the variants' figures. Each may use an equal share of what those before it left."""


def variant_details(result: AblationResult) -> list[Markup]:
    """A folded group for each. A stage's figure that variants share is shown under the first of them."""
    runs = [(variant, variant.run) for variant in result.variants.values() if variant.run]
    groups, shown, left = [], set[Markup](), BUDGET
    for done, (variant, run) in enumerate(runs):
        notes = draw_notes(run.notes)
        fresh = [block for block in notes if block not in shown]
        wanted = fresh + _summaries(run)
        kept = _within(wanted, left // (len(runs) - done))
        shown.update(kept)
        left -= sum(map(len, kept))
        about = _about(variant, len(notes) - len(fresh), len(wanted) - len(kept))
        groups.append(parts().group(variant.name, [about, *kept]))
    return groups


def skipped_by_any(result: AblationResult) -> dict[str, list[Skipped]]:
    found: dict[str, dict[Skipped, None]] = {}
    for variant in result.variants.values():
        for name, skipped in variant.run.skipped.items() if variant.run else ():
            found.setdefault(name, {}).update(dict.fromkeys(skipped))
    return {name: list(skipped) for name, skipped in found.items()}


def _summaries(run: RunResult) -> list[Markup]:
    return [times(run.timings), *by_condition(run.sets, run.metric), *errors_of_sets(run.sets, run.metric)]


def _within(blocks: list[Markup], room: int) -> list[Markup]:
    kept = []
    for block in blocks:
        if len(block) <= room:
            kept.append(block)
            room -= len(block)
    return kept


def _about(variant: VariantResult, shared: int, dropped: int) -> Markup:
    lines = [f"{key}: {value}" for key, value in variant.changes.items()] or ["The config as it stands."]
    lines.append(f"Its files are in {variant.folder}; running its config.yaml gives a full report.")
    if shared:
        lines.append(f"Figures shown under an earlier variant: {shared}.")
    if dropped:
        lines.append(f"Figures left out to keep this page small: {dropped}.")
    return parts().remarks("Changes", lines)
