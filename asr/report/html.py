"""report.html: one file that opens offline, with no script in it."""

from collections.abc import Sequence

from markupsafe import Markup

from asr.experiment.config import Config
from asr.experiment.results import RunResult, SetResult
from asr.report.conditions import by_condition
from asr.report.errors import by_speaker, confusions
from asr.report.examples import noise_example, worst_utterances
from asr.report.notes import draw_notes
from asr.report.page import Section, page, parts
from asr.report.record import problems, times, versions
from asr.report.tables import number
from asr.scoring.significance import interval
from asr.system.notes import Note


def render_run(result: RunResult) -> str:
    config, gmm = result.config, result.system.model.gmm
    rate, unit = _measure(config)
    decode = result.system.decode.search()
    model = (
        f"{gmm.n_pdfs:,} states, {len(gmm.weights):,} Gaussians, {gmm.dim} dimensions; "
        f"LM weight {decode.lm_weight:g}, word penalty {decode.word_penalty:g}"
    )
    noise = noise_example(result.sets, result.system.frontend)
    sections = [
        Section("Result", [_headline(name, decoded, rate, unit) for name, decoded in result.sets.items()]),
        Section("Conditions", by_condition(result.sets, rate) + noise),
        Section("Errors", _errors(result)),
        Section("Worst utterances", worst_utterances(result)),
        Section("Stages", [*draw_notes(result.notes), times(result.timings)]),
        Section("Problems", problems(result.warnings, result.skipped)),
        Section("Setup", [parts().listing("Resolved config", config.as_yaml()), versions()]),
    ]
    return page("Recognition report", f"{_recipe(config)}. {model}.", sections)


def render_notes(title: str, notes: Sequence[Note]) -> str:
    return page(title, "", [Section("Results", draw_notes(notes)), Section("Setup", [versions()])])


def _measure(config: Config) -> tuple[str, str]:
    """The error rate's name, and what it counts."""
    return ("PER", "phone") if config.lm.phones else ("WER", "word")


def _recipe(config: Config) -> str:
    return " → ".join(stage.name for stage in (*config.frontend, *config.train, *config.adapters))


def _headline(name: str, result: SetResult, rate: str, unit: str) -> Markup:
    score, bounds = result.score, interval(result.score)
    lines = [
        f"95% interval {number(bounds.low)} to {number(bounds.high)}, over {bounds.unit}s",
        f"{score.errors:,} errors in {score.words:,} {unit}s: {score.substitutions:,} substituted, "
        f"{score.deletions:,} deleted, {score.insertions:,} inserted",
        f"{score.sentence_errors:,} of {score.sentences:,} utterances have an error",
    ]
    if result.earlier:
        lines.append(
            "Earlier passes: " + ", ".join(f"{k} {number(s.wer)}%" for k, s in result.earlier.items())
        )
    title = f"{name} (used for tuning)" if result.tuned_on else name
    return parts().headline(title, f"{number(score.wer)}%", rate, lines)


def _errors(result: RunResult) -> list[Markup]:
    """With several sets each is folded away, but for the first that was not tuned on."""
    rate, unit = _measure(result.config)
    groups = {name: by_speaker(s, rate) + confusions(s.score, unit) for name, s in result.sets.items()}
    if len(groups) == 1:
        return next(iter(groups.values()))
    first = next((name for name, s in result.sets.items() if not s.tuned_on), None)
    return [parts().group(name, blocks, name == first) for name, blocks in groups.items()]
