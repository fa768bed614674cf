"""Writing transcripts and Kaldi directories."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from asr.corpus.utterance import Utterance


def kaldi_table(rows: Mapping[str, Iterable[str]]) -> str:
    """One `id field field ...` line for each row, sorted by id."""
    return "".join(" ".join([key, *rows[key]]) + "\n" for key in sorted(rows))


def write_kaldi_text(path: Path, transcripts: Mapping[str, Iterable[str]]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(kaldi_table(transcripts), encoding="utf-8", newline="\n")


def label_tables(utterances: Sequence[Utterance]) -> dict[str, str]:
    """The contents of utt2spk and text, where the utterances have speakers and transcripts."""
    tables = {}
    if any(u.speaker for u in utterances):
        tables["utt2spk"] = kaldi_table({u.id: [u.speaker or u.id] for u in utterances})
    if all(u.words is not None for u in utterances):
        tables["text"] = kaldi_table({u.id: u.words or () for u in utterances})
    return tables


def kaldi_tables(segments: Sequence[Utterance]) -> dict[str, str]:
    """The files of a Kaldi directory, by name, for utterances that are spans of recordings."""
    recordings, spans = {}, {}
    for u in segments:
        audio, name = u.audio, u.recording or u.id
        recordings[name] = [str(audio.path.absolute()) if audio.path else f"{audio.command} |"]
        channel = [] if audio.channel is None else [str(audio.channel)]
        spans[u.id] = [
            name,
            f"{audio.start:.3f}",
            "-1" if audio.end is None else f"{audio.end:.3f}",
            *channel,
        ]
    return {"wav.scp": kaldi_table(recordings), "segments": kaldi_table(spans)} | label_tables(segments)
