"""report.html: one file that opens offline, with no script in it."""

from collections.abc import Sequence

from markupsafe import Markup

from asr.experiment.results import AblationResult, Row, RunResult, SetResult
from asr.report.comparison import changes, finding, full_table, lowest, rows_by_set, variants_by_snr
from asr.report.conditions import by_condition
from asr.report.errors import UNITS, errors_of_sets
from asr.report.examples import compensates, noise_example, worst_utterances
from asr.report.notes import draw_notes
from asr.report.page import Section, page, parts
from asr.report.record import problems, setup, text_changes, times, versions
from asr.report.tables import number
from asr.report.variants import skipped_by_any, variant_details
from asr.report.vocabulary import vocabulary_remarks
from asr.scoring.significance import rate_text, repeats_text
from asr.system.notes import Note


def render_run(result: RunResult) -> str:
    rate = result.metric
    sections = [
        Section("Result", [*_repeats(result), *(_headline(result, name) for name in result.sets)]),
        Section("Conditions", by_condition(result.sets, rate) + noise_example(result)),
        Section("Errors", errors_of_sets(result.sets, rate)),
        Section("Worst utterances", worst_utterances(result)),
        Section("Stages", [*draw_notes(result.notes), times(result.timings)]),
        Section("Problems", problems(result.warnings, result.skipped)),
        Section("Setup", text_changes(result.text_changes) + setup(result.config)),
    ]
    return page("Recognition report", _recipe(result), sections)


def render_ablation(result: AblationResult) -> str:
    """Audio is embedded only for the variant with the fewest errors on the first set."""
    rate, failed = result.metric, [f"{variant.name}: {variant.error}" for variant in result.failed]
    sets = {_set_title(name, rows[0].result): rows for name, rows in rows_by_set(result).items()}
    headlines = [finding(title, rows, rate) for title, rows in sets.items()]
    failures = [parts().remarks("Variants that failed", failed)] if failed else []
    plots = [changes(title, rows, rate) for title, rows in sets.items()]
    by_snr = [block for title, rows in sets.items() for block in variants_by_snr(title, rows, rate)]
    first = next(iter(sets.values()), [])
    best = lowest(first).variant if first else ""
    run = result.variants[best].run if first else None
    sections = [
        Section("Result", [*headlines, *failures, *plots, full_table(result), *draw_notes(result.notes)]),
        Section("Conditions", by_snr + _best_compensation(result, first)),
        Section("Variants", variant_details(result)),
        Section(f"Utterances under {best}", worst_utterances(run) if run else []),
        Section("Problems", problems(result.warnings, skipped_by_any(result))),
        Section("Setup", text_changes(run.text_changes if run else {}) + setup(result.config)),
    ]
    folds = f"; cross-validated in {k} folds of speakers" if (k := result.config.cross_validate) else ""
    corpus = f" on {name}" if (name := result.config.corpus.name) else ""
    count = f"{len(result.variants)} variant{'s' * (len(result.variants) > 1)}"
    return page("Ablation report", f"{count}{corpus}{folds}.", sections)


def render_notes(title: str, notes: Sequence[Note]) -> str:
    return page(title, "", [Section("Results", draw_notes(notes)), Section("Setup", [versions()])])


def _best_compensation(result: AblationResult, rows: Sequence[Row]) -> list[Markup]:
    """The noise example of the best variant that compensates its features, if any does."""
    runs = {row.variant: run for row in rows if (run := result.variants[row.variant].run)}
    if not runs:
        return []
    name = lowest([row for row in rows if compensates(runs[row.variant])] or rows).variant
    return noise_example(runs[name], name)


def _recipe(result: RunResult) -> str:
    config, gmm, decode = result.config, result.system.model.gmm, result.system.decode.search()
    stages = " → ".join(stage.name for stage in (*config.frontend, *config.train, *config.adapters))
    return (
        f"{stages}. {gmm.n_pdfs:,} states, {len(gmm.weights):,} Gaussians, {gmm.dim} dimensions; "
        f"LM weight {decode.lm_weight:g}, word penalty {decode.word_penalty:g}."
    )


def _set_title(name: str, result: SetResult) -> str:
    return f"{name} (used for tuning)" if result.tuned_on else name


def _repeats(result: RunResult) -> list[Markup]:
    rest = f"The rest of this report is of the first training, with seed {result.config.seed}."
    return [
        parts().headline(
            f"{name}, all trainings", f"{rate_text(scores)}%", result.metric, [repeats_text(scores), rest]
        )
        for name in result.sets
        if len(scores := result.scores(name)) > 1
    ]


def _headline(run: RunResult, name: str) -> Markup:
    result, rate = run.sets[name], run.metric
    score, bounds = result.score, result.interval
    lines = [
        f"95% interval {number(bounds.low)} to {number(bounds.high)}, over {bounds.unit}s",
        f"{score.errors:,} errors in {score.words:,} {UNITS[rate]}s: {score.substitutions:,} substituted, "
        f"{score.deletions:,} deleted, {score.insertions:,} inserted",
        f"{score.sentence_errors:,} of {score.sentences:,} utterances have an error",
        *[f"CER {number(score.cer)}%"] * (rate == "WER"),
        *vocabulary_remarks(run, name),
    ]
    if passes := [f"{label} {number(earlier.wer)}%" for label, earlier in result.earlier.items()]:
        lines.append(f"Earlier passes: {', '.join(passes)}")
    return parts().headline(_set_title(name, result), f"{number(score.wer)}%", rate, lines)
