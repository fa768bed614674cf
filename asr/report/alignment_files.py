"""The folder that `asr align` writes."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from asr.corpus.utterance import Utterance
from asr.corpus.write import kaldi_tables
from asr.inference.results import Segment, Transcript
from asr.language.lexicon import Pronunciation
from asr.report.exports import csv_cell
from asr.report.guess_file import write_guesses
from asr.report.interval_table import HEADER, interval_rows
from asr.report.review import Review
from asr.report.tier_files import WRITERS
from asr.report.tiers import by_file, output_stems, speaker_name
from asr.report.transcripts import as_ctm
from asr.runtime.digest import digest
from asr.runtime.out_folder import OutFolder
from asr.segmentation.recordings import LONGEST_WHOLE

TABLES = (
    "words.ctm",
    "phones.ctm",
    "fit.csv",
    "intervals.csv",
    "skipped.csv",
    "missing_words.txt",
    "report.html",
)
_SKIPPED = "file,start,end,speaker,text"
_FIT = "id,recording,start,end,flag,log_likelihood,gap,worst_gap,worst_time,worst_word,missing,text,misfit"


@dataclass
class Summary:
    aligned: int = 0
    suspects: int = 0
    skipped: int = 0
    """Words of the transcripts that were not found in the audio."""
    problems: list[str] = field(default_factory=list)
    missing: Counter[str] = field(default_factory=Counter)
    guesses: list[Pronunciation] = field(default_factory=list)


def write_alignments(
    transcripts: Iterator[Transcript],
    utterances: Sequence[Utterance],
    folder: Path,
    form: str = "textgrid",
    corpus: Path | None = None,
) -> Summary:
    """Each recording's results are let go as soon as its utterances are done, which bounds memory.

    `form` is a key of `WRITERS`. Its files have the names and folders that the audio has in `corpus`.
    """
    # Only an earlier alignment of the same recordings is cleared away.
    recordings = sorted({u.recording or u.id for u in utterances})
    out, summary, review = OutFolder(folder, f"align-{digest(recordings)}"), Summary(), Review()
    (suffix, write), stems = WRITERS[form], output_stems(utterances, corpus)
    out.claim([*TABLES, *(stem + suffix for stem in stems.values())])
    words, phones, intervals, rows, parts, any_cut = {}, {}, {}, [], list[Utterance](), False
    for results in by_file(transcripts, utterances):
        file, lines = stems[results.key], list[str]()
        if not results.failed:
            out.write_text(file + suffix, write(results, (folder / file).parent))
        for source, group in _by_ctm_source(results.transcripts).items():
            words[*source, file], phones[*source, file] = as_ctm(group), as_ctm(group, phones=True)
        for done in results.transcripts:
            own = list(_numbered(done))
            for key, part in own:
                review.add(file, speaker := speaker_name(done, part), done.utterance, part)
                lines += interval_rows(file, speaker, key, part)
            rows += [_fit_row(key, done, part) for key, part in own]
            parts += [_as_utterance(key, done, part) for key, part in own if _is_trusted(part)]
            any_cut |= done.utterance.seconds > LONGEST_WHOLE
            summary.aligned += not done.problem
            summary.problems += [done.problem] if done.problem else []
            summary.missing.update(done.missing)
            summary.guesses += done.guesses
        intervals[file] = "".join(lines)
    summary.suspects, summary.skipped = review.suspects, review.skipped_words
    for name, texts in (("words.ctm", words), ("phones.ctm", phones)):
        out.write_text(name, "".join(texts[key] for key in sorted(texts)))
    out.write_text("fit.csv", "".join(f"{line}\n" for line in [_FIT, *(row for _, row in sorted(rows))]))
    out.write_text("intervals.csv", _printable(HEADER + "".join(intervals[key] for key in sorted(intervals))))
    skipped = [_SKIPPED, *(",".join(map(csv_cell, row)) for row in sorted(review.skipped))]
    out.write_text("skipped.csv", _printable("".join(f"{line}\n" for line in skipped)))
    out.write_text("missing_words.txt", "".join(f"{w} {n}\n" for w, n in summary.missing.most_common()))
    out.write_text("report.html", _printable(review.page(summary.missing, summary.guesses, summary.problems)))
    for name, text in kaldi_tables(parts).items() if any_cut else ():
        out.write_text(f"corpus/{name}", text)
    out.remove_stale()
    write_guesses(summary.guesses, folder)
    return summary


def _printable(text: str) -> str:
    return text.encode(errors="replace").decode()  # a file's name may not be text


def _by_ctm_source(transcripts: Iterable[Transcript]) -> dict[tuple[str, str], list[Transcript]]:
    groups = defaultdict(list)
    for done in transcripts:
        groups[done.utterance.ctm_source or (done.recording, "")].append(done)
    return groups


def _numbered(done: Transcript) -> Iterator[tuple[str, Segment]]:
    segments = done.segments or (Segment(0, 0, None, unaligned=done.utterance.words or ()),)
    for number, part in enumerate(segments, 1):
        yield done.id if len(segments) == 1 else f"{done.id}-{number:06d}", part


def _is_trusted(part: Segment) -> bool:
    return bool(part.words and part.fit and not part.fit.suspect)


def _as_utterance(key: str, done: Transcript, part: Segment) -> Utterance:
    audio, words = replace(done.utterance.audio, start=part.start, end=part.end), tuple(part.text.split())
    return Utterance(key, audio, words, part.speaker, done.recording)


def _fit_row(key: str, done: Transcript, part: Segment) -> tuple[float, str]:
    """With a rank that puts the worst first."""
    cells: list[str | float | None] = [key, done.recording, round(part.start, 3), round(part.end, 3)]
    if (fit := part.fit) is None:
        cells += ["failed", *[None] * 6, " ".join(part.unaligned), None]
    else:
        near = min(
            part.words, key=lambda w: max(w.start - fit.worst_time, fit.worst_time - w.end), default=None
        )
        cells += ["suspect" if fit.suspect else "", *(round(value, 2) for value in fit[:4])]
        cells += [near and near.text, " ".join(part.missing), part.text, round(fit.misfit, 3)]
    return -fit.worst_gap if fit else -float("inf"), ",".join(map(csv_cell, cells))
