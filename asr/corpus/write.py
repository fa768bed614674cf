"""Writing transcripts and Kaldi directories."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from asr.corpus.utterance import Utterance


def kaldi_table(rows: Mapping[str, Iterable[str]]) -> str:
    """One `id field field ...` line for each row, sorted by id."""
    return "".join(" ".join([key, *rows[key]]) + "\n" for key in sorted(rows))


def write_kaldi_text(path: Path, transcripts: Mapping[str, Iterable[str]]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(kaldi_table(transcripts), encoding="utf-8", newline="\n")


def kaldi_ids(utterances: Sequence[Utterance]) -> dict[str, str]:
    """Each id as a Kaldi directory needs it: sorting by id must also sort by speaker.

    Ids that do so stay. Otherwise all take their speaker as a prefix.
    """
    speakers = {u.id: u.speaker or u.id for u in utterances}
    ids = {key: key for key in speakers}
    for mark in "-!":  # the second sorts before anything that one speaker's name may add to another's
        if (order := [speakers[key] for key in sorted(ids, key=ids.__getitem__)]) == sorted(order):
            break
        ids = {key: f"{speaker}{mark}{key}" for key, speaker in speakers.items()}
    return ids


def label_tables(utterances: Sequence[Utterance]) -> dict[str, str]:
    """The contents of utt2spk, spk2utt and, if there are transcripts, text. With no speaker, the id is it."""
    speakers, members = {u.id: u.speaker or u.id for u in utterances}, defaultdict(list)
    for key in sorted(speakers):
        members[speakers[key]].append(key)
    tables = {"utt2spk": kaldi_table({key: [name] for key, name in speakers.items()})}
    tables["spk2utt"] = kaldi_table(members)
    if all(u.words is not None for u in utterances):
        tables["text"] = kaldi_table({u.id: u.words or () for u in utterances})
    return tables


def kaldi_tables(segments: Sequence[Utterance]) -> dict[str, str]:
    """The files of a Kaldi directory, by name, for utterances that are spans of recordings."""
    recordings, spans, ids = {}, {}, kaldi_ids(segments)
    segments = [
        replace(u, id=ids[u.id], speaker=u.speaker or u.id, recording=u.recording or u.id) for u in segments
    ]
    for u in segments:
        audio, name = u.audio, u.recording or u.id
        recordings[name] = [str(audio.path.absolute()) if audio.path else f"{audio.command} |"]
        channel = [] if audio.channel is None else [str(audio.channel)]
        spans[u.id] = [
            name,
            f"{audio.start:.3f}",
            f"{audio.start + u.seconds if audio.end is None else audio.end:.3f}",
            *channel,
        ]
    return {"wav.scp": kaldi_table(recordings), "segments": kaldi_table(spans)} | label_tables(segments)
