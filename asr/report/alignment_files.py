"""The folder that `asr align` writes."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from asr.corpus.audio import open_audio
from asr.corpus.utterance import AudioSource, Utterance
from asr.corpus.write import kaldi_tables
from asr.inference.results import Segment, Transcript
from asr.language.lexicon import Pronunciation
from asr.report.exports import csv_cell
from asr.report.guess_file import write_guesses
from asr.report.transcripts import as_ctm, write_textgrid
from asr.runtime.digest import digest
from asr.runtime.file_names import file_stems
from asr.runtime.out_folder import OutFolder
from asr.segmentation.recordings import LONGEST_WHOLE

TABLES = ("words.ctm", "phones.ctm", "fit.csv", "missing_words.txt")
_FIT = "id,recording,start,end,flag,log_likelihood,gap,worst_gap,worst_time,worst_word,missing,text,misfit"


@dataclass
class Summary:
    aligned: int = 0
    suspects: int = 0
    problems: list[str] = field(default_factory=list)
    missing: Counter[str] = field(default_factory=Counter)
    guesses: list[Pronunciation] = field(default_factory=list)


def write_alignments(
    transcripts: Iterator[Transcript], utterances: Sequence[Utterance], folder: Path
) -> Summary:
    """Each recording's results are let go as soon as its utterances are done, which bounds memory."""
    expected = Counter(u.recording or u.id for u in utterances)
    # Only an earlier alignment of the same recordings is cleared away.
    out, summary = OutFolder(folder, f"align-{digest(sorted(expected))}"), Summary()
    grids = {name: f"{stem}.TextGrid" for name, stem in file_stems(expected).items()}
    out.claim([*TABLES, *grids.values()])
    words, phones, rows, parts, any_cut = {}, {}, [], list[Utterance](), False
    for name, group in _by_recording(transcripts, expected):
        if any(done.words or not done.problem for done in group):
            with out.writing(grids[name]) as path:
                write_textgrid(path, group, _length(group))
        source = group[0].utterance.ctm_source or (name, "")
        words[*source, name], phones[*source, name] = as_ctm(group), as_ctm(group, phones=True)
        for done in group:
            own = list(_numbered(done))
            rows += [_fit_row(key, done, part) for key, part in own]
            parts += [_as_utterance(key, done, part) for key, part in own if _is_trusted(part)]
            any_cut |= done.utterance.seconds > LONGEST_WHOLE
            summary.aligned += not done.problem
            summary.suspects += sum(bool(part.fit and part.fit.suspect) for _, part in own)
            summary.problems += [done.problem] if done.problem else []
            summary.missing.update(done.missing)
            summary.guesses += done.guesses
    for name, lines in (("words.ctm", words), ("phones.ctm", phones)):
        out.write_text(name, "".join(lines[key] for key in sorted(lines)))
    out.write_text("fit.csv", "".join(f"{line}\n" for line in [_FIT, *(row for _, row in sorted(rows))]))
    out.write_text("missing_words.txt", "".join(f"{w} {n}\n" for w, n in summary.missing.most_common()))
    for name, text in kaldi_tables(parts).items() if any_cut else ():
        out.write_text(f"corpus/{name}", text)
    out.remove_stale()
    write_guesses(summary.guesses, folder)
    return summary


def _by_recording(
    transcripts: Iterable[Transcript], expected: Counter[str]
) -> Iterator[tuple[str, list[Transcript]]]:
    waiting = defaultdict[str, list[Transcript]](list)
    for done in transcripts:
        waiting[done.recording].append(done)
        if len(waiting[done.recording]) == expected[done.recording]:
            yield done.recording, waiting.pop(done.recording)


def _length(group: Sequence[Transcript]) -> float:
    """Of the whole recording, so that Praat opens the sound and the grid together."""
    usable = [done.utterance for done in group if done.segments]
    if usable[0].audio.path is None:
        return max(u.audio.start + u.seconds for u in usable)
    header = open_audio(AudioSource(usable[0].audio.path), None).header
    return header.frames / header.rate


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
