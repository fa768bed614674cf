"""Pairing hypotheses with references, whatever the format of each file."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from asr.errors import AsrError, at
from asr.scoring import timed
from asr.scoring.annotated import annotation_files, read_annotated, whole_recordings
from asr.scoring.parallel import first_words_are_ids, read_parallel, starts_with_ids
from asr.scoring.tables import table_lines
from asr.scoring.transcripts import Lines, check_shared_ids, content, is_trn, text_file, transcripts_of

if TYPE_CHECKING:
    from asr.corpus.utterance import Utterance

log = logging.getLogger(__name__)

Words = dict[str, tuple[str, ...]]


class Paired(NamedTuple):
    references: Words
    hypotheses: list[Words]
    speakers: dict[str, str] | None = None


class _File(NamedTuple):
    path: Path
    lines: Lines
    format: str
    """stm, ctm, trn, table or text."""

    @classmethod
    def at(cls, path: Path, *, hypotheses: bool = True) -> "_File":
        if (rows := table_lines(path, hypotheses=hypotheses)) is not None:
            return cls(path, rows, "table")
        lines = content(path := text_file(path))
        return cls(path, lines, timed.timed_format(path, lines) or ("trn" if is_trn(path, lines) else "text"))

    @property
    def is_timed(self) -> bool:
        return self.format in ("stm", "ctm")

    def spans(self) -> list[timed.Span]:
        return timed.read_spans(self.path, self.lines, self.format)

    def words(self, verbatim: bool) -> Words:
        """By utterance, or by recording if the file has times."""
        return (
            timed.by_recording(self.spans())
            if self.is_timed
            else transcripts_of(self.path, self.lines, verbatim)
        )


def read_paired(
    reference: "Path | Sequence[Utterance]", hypotheses: Sequence[Path], ids: bool | None, verbatim: bool
) -> Paired:
    """`ids` says whether lines of text start with an utterance id. With None, the files show it."""
    if isinstance(reference, Path) and annotation_files(reference):
        reference = read_annotated(reference)
    if any(map(annotation_files, hypotheses)):
        return _by_recording(reference, hypotheses, verbatim)
    hyps = list(map(_File.at, hypotheses))
    if not isinstance(reference, Path) and _are_whole(hyps, reference, verbatim):
        return _by_recording(reference, hypotheses, verbatim)
    segments: dict[str, timed.Span] = {}
    speakers = None
    if not isinstance(reference, Path):
        references = {u.id: u.words or () for u in reference}
        if any(u.speaker for u in reference):
            speakers = {u.id: u.speaker or u.id for u in reference}
        segments = {u.id: _span_of(u) for u in reference if u.recording}
    elif (ref := _File.at(reference, hypotheses=False)).is_timed and all(hyp.is_timed for hyp in hyps):
        segments = timed.named(ref.spans() if ref.format == "stm" else timed.whole_tracks(ref.spans()))
        references = {id: segment.words for id, segment in segments.items() if segment.scored}
        speakers = {id: segments[id].speaker for id in references} if ref.format == "stm" else None
    elif ids is False or (ids is None and _is_plain(ref, hyps, verbatim)):
        references, *found = read_parallel(ref.path, [hyp.path for hyp in hyps])
        return Paired(references, found)
    else:
        references = ref.words(verbatim)
        if ref.path.name == "text" and any(hyp.is_timed for hyp in hyps):
            segments = timed.read_segments(ref.path.with_name("segments"), references)
    found = [_words_for(hyp, segments, references, verbatim) for hyp in hyps]
    for hyp, words in zip(hyps, found, strict=True):
        check_shared_ids(hyp.path, words, references)
    return Paired(references, found, speakers)


def _are_whole(hyps: Sequence[_File], reference: "Sequence[Utterance]", verbatim: bool) -> bool:
    """Whether the hypotheses are of whole recordings, where the references are of their segments."""
    cut = {u.recording for u in reference} - {u.id for u in reference} - {None}
    if not cut:
        return False
    names = {name for hyp in hyps if not hyp.is_timed for name in hyp.words(verbatim)}
    return not cut.isdisjoint(names)


def _by_recording(reference: "Path | Sequence[Utterance]", hyps: Sequence[Path], verbatim: bool) -> Paired:
    """Cues and intervals are cut at other places than the reference's, so recordings are scored whole."""

    def words(path: Path, hypotheses: bool = True) -> Words:
        return (
            whole_recordings(read_annotated(path))
            if annotation_files(path)
            else _File.at(path, hypotheses=hypotheses).words(verbatim)
        )

    references = words(reference, False) if isinstance(reference, Path) else whole_recordings(reference)
    found = list(map(words, hyps))
    for place, path in enumerate(hyps):
        if len(references) == 1 and path.is_file() and annotation_files(path):  # whatever the file is called
            found[place] = dict.fromkeys(references, next(iter(found[place].values()), ()))
        check_shared_ids(path, found[place], references)
    return Paired(references, found)


def _span_of(u: "Utterance") -> timed.Span:
    channel = "" if u.audio.channel is None else str(u.audio.channel + 1)
    return timed.Span(u.recording or u.id, channel, u.audio.start, u.audio.end or float("inf"), ())


def _words_for(hyp: _File, segments: dict[str, timed.Span], references: Words, verbatim: bool) -> Words:
    if not hyp.is_timed:
        return hyp.words(verbatim)
    found = hyp.words(verbatim) if not segments else timed.share_out(hyp.spans(), segments)
    whole = references.keys() - segments.keys()  # a corpus may have whole recordings beside segments
    if segments and whole:
        found = {id: words for id, words in found.items() if id in segments}
        recordings = {segment.recording for segment in segments.values()}
        found |= {id: words for id, words in hyp.words(verbatim).items() if id not in recordings}
    return found


def _is_plain(ref: _File, hyps: Sequence[_File], verbatim: bool) -> bool:
    files = [ref, *hyps]
    in_data_directory = ref.path.name == "text" and ref.path.with_name("utt2spk").is_file()
    if in_data_directory or not ref.lines or any(file.format != "text" for file in files):
        return False
    if starts_with_ids(ref.lines):
        return False
    for hyp in hyps:
        if starts_with_ids(hyp.lines):
            problem = "its lines seem to start with ids, and the reference's do not"
            raise AsrError(at(hyp.path, None, f"{problem}; write both alike, or give --ids or --no-ids"))
    verdicts = {first_words_are_ids(ref.lines, hyp.lines) for hyp in hyps}
    if False in verdicts or (None in verdicts and not verbatim):
        advice = "give --ids if each line's first word is its id"
        log.warning(at(ref.path, None, f"no utterance ids, so lines are paired in order; {advice}"))
        return True
    log.warning(at(ref.path, None, "each line's first word is taken for its id; give --no-ids if it is not"))
    return False
