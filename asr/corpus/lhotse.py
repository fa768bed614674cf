"""Lhotse manifests: a file of cuts, or a file of recordings with one of supervisions."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from asr.corpus.reading import Reading, entries, locate, safe_id, words_of
from asr.corpus.roots import one_root
from asr.corpus.utterance import AudioSource, Utterance
from asr.errors import AsrError, at

Item = dict[str, Any]


def is_lhotse(path: Path) -> bool:
    return path.name.lower().removesuffix(".gz").endswith((".jsonl", ".json"))


def lhotse_part(folder: Path, part: str | None) -> Path | None:
    """The manifest of a part, or None if the folder holds no manifests."""
    for kind in "cuts", "supervisions", "recordings":
        if files := sorted(file for file in folder.glob(f"*{kind}*") if is_lhotse(file)):
            named = [file for file in files if part and f"_{part}_" in f"_{file.name.replace('.', '_')}"]
            unnamed = [file for file in files if part is None or file.name.startswith(f"{kind}.")]
            if len(chosen := named or unnamed) != 1:
                raise AsrError(at(folder, None, f"name one of its manifests: {', '.join(map(str, files))}"))
            return chosen[0]
    return None


def read_lhotse(path: Path, reading: Reading) -> list[Utterance]:
    partner = path.with_name(path.name.replace("recordings", "supervisions"))
    items = list(json_items(partner if partner.is_file() else path))
    recordings: dict[str, Item] = {}
    if items and "recording_id" in items[0][1]:
        listing = path.with_name(path.name.replace("supervisions", "recordings"))
        if listing == partner or not listing.is_file():
            raise AsrError(
                at(path, None, "supervisions need a file beside them named alike, with 'recordings'")
            )
        recordings = {str(item.get("id")): item for _, item in json_items(listing)}
    roots = one_root(_files([*recordings.values(), *(item for _, item in items)]), reading.roots(path.parent))
    utterances: dict[Utterance, str] = {}  # a supervision that spans two cuts is listed in both
    for origin, item in items:
        with _reporting(origin, reading):
            for recording, supervision in _supervised(item, recordings):
                utterances.setdefault(_utterance(recording, supervision, roots, origin, reading), origin)
    return [replace(utterance, origin=origin) for utterance, origin in utterances.items()]


def _files(items: list[Item]) -> Iterator[str]:
    """The audio files that recordings and cuts name. Malformed entries are reported when they are read."""
    for item in items:
        with suppress(KeyError, TypeError):
            sources = item.get("recording", item)["sources"]
            yield from (str(source["source"]) for source in sources if source["type"] == "file")


@contextmanager
def _reporting(origin: str, reading: Reading) -> Iterator[None]:
    try:
        yield
    except AsrError as error:
        reading.report(origin, str(error))
    except KeyError as error:
        problem = f"this is not a lhotse cut, recording or supervision: it lacks {error}"
        reading.report(origin, f'{problem}; other JSON manifests need "audio_filepath" or "file_name"')
    except (TypeError, ValueError, AttributeError, IndexError) as error:
        reading.report(origin, f"a field has the wrong type for a lhotse manifest ({error})")


def json_items(path: Path) -> Iterator[tuple[str, Item]]:
    """Each object of a file of JSON lines or of one JSON list, with its `file:line`."""
    lines = entries(path)
    for origin, line in lines:
        if line.startswith("["):
            origin, line = str(path), "\n".join([line, *(rest for _, rest in lines)])
        try:
            value = json.loads(line)
            if "\\u" in line and b"\\u0000" in json.dumps(value, ensure_ascii=False).encode():
                raise ValueError("it holds a null character")  # and encoding refuses lone surrogates
        except (ValueError, RecursionError) as error:
            raise AsrError(f"{origin}: this is not valid JSON ({error}); write the manifest again") from None
        for item in value if isinstance(value, list) else [value]:
            if not isinstance(item, dict):
                raise AsrError(f"{origin}: this is not a manifest: its entries must be JSON objects")
            yield origin, item


def _supervised(item: Item, recordings: dict[str, Item]) -> list[tuple[Item, Item]]:
    """The (recording, supervision) pairs of an entry, with times from the start of the recording."""
    if "recording_id" in item:
        if item["recording_id"] not in recordings:
            raise AsrError(f"the recording '{item['recording_id']}' is not in the recordings file; add it")
        return [(recordings[item["recording_id"]], item)]
    if "sources" in item:
        return [(item, {"id": item["id"], "start": 0, "duration": item["duration"]})]
    if item["type"] not in ("MonoCut", "MultiCut", "Cut") or "recording" not in item:
        raise AsrError(f"this {item['type']} is not plain audio; write it out with lhotse's save_audios")
    inside = [{**one, "start": item["start"] + one["start"]} for one in item.get("supervisions", [])]
    channel = {} if item["type"] == "MultiCut" else {"channel": item["channel"]}
    return [(item["recording"], one | channel) for one in inside or [item]]


def _utterance(recording: Item, segment: Item, roots: list[Path], origin: str, reading: Reading) -> Utterance:
    if recording.get("transforms"):
        raise AsrError(
            f"the recording '{recording['id']}' has transforms; apply them with lhotse's save_audios"
        )
    source, channel = _source(recording, segment.get("channel"))
    if source["type"] == "command":
        audio = reading.command(source["source"], origin)
    elif source["type"] == "file":
        audio = AudioSource(locate(source["source"], roots))
    else:
        raise AsrError(f"audio of type '{source['type']}' is not read; save it to files")
    first, last = segment["start"], segment["start"] + segment["duration"]
    start, end = reading.span(f"{first:.6f}", f"{last:.6f}", origin)
    key, name = safe_id(str(segment["id"])), safe_id(str(recording["id"]))
    whole = key == name and not start and segment["duration"] >= recording["duration"]
    return Utterance(
        key,
        replace(audio, start=start, end=None if whole else end, channel=channel),
        None if segment.get("text") is None else words_of(segment["text"]),
        None if segment.get("speaker") is None else safe_id(str(segment["speaker"])),
        None if whole else name,
    )


def _source(recording: Item, channel: int | list[int] | None) -> tuple[Item, int | None]:
    """The source that holds the wanted channels, and the channel within it (None: all of them)."""
    wanted = {channel} if isinstance(channel, int) else set(channel or recording["sources"][0]["channels"])
    for source in recording["sources"]:
        if wanted == set(source["channels"]):
            return source, None
        if len(wanted) == 1 and wanted < set(source["channels"]):
            return source, source["channels"].index(*wanted)
    raise AsrError(f"channels {sorted(wanted)} are not one channel, nor all, of one file; choose one channel")
