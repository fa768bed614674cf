"""Kaldi data directories: wav.scp or feats.scp, and optionally text, utt2spk and segments."""

import re
from dataclasses import replace
from pathlib import Path

from asr.corpus.reading import Reading, entries, is_count, locate, safe_id, words_of
from asr.corpus.roots import one_root
from asr.corpus.utterance import AudioSource, StoredFeatures, Utterance

_ENTRY = re.compile(r"(.+\.npz):(.+)|(.+):(\d+)")
_RANGE = re.compile(r"\[(?:\d{1,9}:\d{1,9}|:)(?:,(?:\d{1,9}:\d{1,9}|:))?\]$")
_IN_ARCHIVE = re.compile(r"^(?:ark|scp)[,\w]*:|\.\w+:\d+$")


def is_kaldi(folder: Path) -> bool:
    return (folder / "wav.scp").is_file() or (folder / "feats.scp").is_file()


def read_kaldi(folder: Path, reading: Reading) -> list[Utterance]:
    listing, utterances = _listed(folder, reading)
    text, speakers = (
        reading.table(folder / name) if (folder / name).is_file() else None for name in ("text", "utt2spk")
    )
    for key, (origin, _) in (text or {}).items():
        if key not in utterances:
            reading.report(origin, f"'{key}' is not in {listing}; add it there or remove this line")
    joined = []
    for key, utterance in utterances.items():
        for name, table in ("text", text), ("utt2spk", speakers):
            if table is not None and key not in table:
                reading.report(
                    utterance.origin, f"'{key}' is not in {name}; add it there or remove this line"
                )
        if speakers and key in speakers:
            origin, speaker = speakers[key]
            if not speaker:
                reading.report(origin, "expected `utterance speaker`")
            utterance = replace(utterance, speaker=safe_id(speaker))
        if text and key in text:
            utterance = replace(utterance, origin=text[key][0], words=words_of(text[key][1]))
        joined.append(utterance)
    return _with_ctm_sources(joined, folder / "reco2file_and_channel", reading)


def _with_ctm_sources(utterances: list[Utterance], path: Path, reading: Reading) -> list[Utterance]:
    """As in Kaldi, the channel is a name for scoring, and does not choose the audio."""
    if not path.is_file():
        return utterances
    table, sources = reading.table(path), {}
    for key, (origin, value) in table.items():
        if len(fields := value.split()) == 2:
            sources[key] = fields[0], fields[1]
        else:
            reading.report(origin, "expected `recording file channel`")
    for key in sorted({u.recording or u.id for u in utterances if not u.audio.absent} - table.keys()):
        reading.report(path, f"the recording '{key}' is not listed; add it, or remove this file")
    return [replace(u, ctm_source=sources.get(u.recording or u.id)) for u in utterances]


def _listed(folder: Path, reading: Reading) -> tuple[str, dict[str, Utterance]]:
    """The name of the file that lists the utterances, and the utterances by id, without text or speaker."""
    if not (folder / "wav.scp").is_file():
        return "feats.scp", _features(folder, reading)
    listing, utterances = "wav.scp", _recordings(folder, reading)
    if (folder / "segments").is_file():
        listing, utterances = "segments", _segments(folder / "segments", utterances, reading)
    if (folder / "feats.scp").is_file():  # often stale, so its problems must not stop the use of the audio
        for key, stored in _features(folder, replace(reading, problems=[])).items():
            if key in utterances:
                utterances[key] = replace(utterances[key], features=stored.features)
    return listing, utterances


def _features(folder: Path, reading: Reading) -> dict[str, Utterance]:
    hop, places = 0.01, {}
    for origin, line in entries(folder / "frame_shift") if (folder / "frame_shift").is_file() else ():
        if re.fullmatch(r"0?\.\d+", line) and float(line) >= 1e-4:
            hop = float(line)
        else:
            reading.report(origin, "expected the seconds from one frame to the next, such as 0.01")
    for key, (origin, value) in reading.table(folder / "feats.scp").items():
        place = _RANGE.sub("", value)
        if not place or place.endswith(("|", "]")):
            forms = "`id file`, `id file:offset` or `id file:offset[first:last]`"
            reading.report(origin, f"expected {forms}; turn commands and other ranges into an archive")
        name, entry = filter(None, match.groups()) if (match := _ENTRY.fullmatch(place)) else (place, "")
        places[key] = origin, name, entry + value[len(place) :]
    roots = one_root((name for _, name, _ in places.values()), reading.roots(folder))
    return {
        key: Utterance(
            key, AudioSource(), origin=origin, features=StoredFeatures(locate(name, roots), entry, hop)
        )
        for key, (origin, name, entry) in places.items()
    }


def _recordings(folder: Path, reading: Reading) -> dict[str, Utterance]:
    table, recordings = reading.table(folder / "wav.scp"), {}
    files = (value.strip('"') for _, value in table.values() if not value.endswith("|"))
    roots = one_root(files, reading.roots(folder))
    for key, (origin, value) in table.items():
        if not value:
            reading.report(origin, "expected `id path`")
        if value.endswith("|"):
            audio = reading.command(value[:-1].strip(), origin)
        else:
            audio = AudioSource(locate(value.strip('"'), roots))
            if _IN_ARCHIVE.search(value):
                remedy = f"write it out as a file, as with `wav-copy {value} {key}.wav`"
                reading.report(origin, f"audio in a Kaldi archive (`file.ark:offset`) is not read; {remedy}")
        recordings[key] = Utterance(key, audio, origin=origin)
    return recordings


def _segments(path: Path, recordings: dict[str, Utterance], reading: Reading) -> dict[str, Utterance]:
    segments = {}
    for key, (origin, value) in reading.table(path).items():
        fields = words_of(value)
        segments[key] = Utterance(key, AudioSource(), origin=origin)  # so that its text is not reported too
        if len(fields) < 3 or len(fields) > 4 or not all(map(is_count, fields[3:])):
            reading.report(origin, "expected `utterance recording start end`, and at most a channel number")
        elif fields[0] not in recordings:
            reading.report(origin, f"the recording '{fields[0]}' is not in wav.scp; add it there")
        else:
            start, end = reading.span(fields[1], fields[2], origin)
            channel = int(fields[3]) if fields[3:] else None
            audio = replace(recordings[fields[0]].audio, start=start, end=end, channel=channel)
            segments[key] = Utterance(key, audio, recording=fields[0], origin=origin)
    return segments
