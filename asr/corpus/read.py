"""Reading a corpus in whichever layout it has."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from asr.corpus.annotations.files import SUFFIXES, annotations_beside, stem_of
from asr.corpus.files import files_below, is_audio
from asr.corpus.folder import read_audio_folder
from asr.corpus.json_manifest import is_json_manifest, read_json_manifest
from asr.corpus.kaldi import is_kaldi, read_kaldi
from asr.corpus.lhotse import is_lhotse, lhotse_part, read_lhotse
from asr.corpus.librispeech import read_librispeech
from asr.corpus.ljspeech import is_ljspeech, read_ljspeech
from asr.corpus.manifest import has_header, read_manifest
from asr.corpus.mlf import read_mlf
from asr.corpus.reading import Reading
from asr.corpus.sphinx import read_sphinx, sphinx_part
from asr.corpus.timit import read_timit
from asr.corpus.unread import name_unread
from asr.corpus.utterance import Utterance
from asr.errors import AsrError, at

_MANIFESTS = (".csv", ".tsv")
_PART = re.compile(r"(train|dev|test)([-_].*)?")


def read_corpus(
    path: Path,
    *,
    part: str | None = None,
    audio_root: Path | None = None,
    channel: int | None = None,
    tiers: Sequence[str] | None = None,
    allow_commands: bool = False,
    need_text: bool = True,
) -> list[Utterance]:
    """The utterances of a corpus, sorted by id. No audio is opened: `survey` does that.

    `part` chooses within a corpus that has parts, and means nothing to any other. `channel` applies wherever
    the corpus names none. Without `need_text`, a transcript that cannot be read is only a warning.
    `tiers` names those to read from annotation files, with `*` for any text. By default they are the tiers
    that hold speech; with none at all, such files are ignored and recordings are whole.
    An AsrError lists all the problems found.
    """
    path = Path(path)
    if not path.exists():
        raise AsrError(at(path, None, "there is no such corpus; check the path"))
    if audio_root is not None and not Path(audio_root).is_dir():
        raise AsrError(at(audio_root, None, "audio_root must be a folder; check the path"))
    wanted = None if tiers is None else (tiers,) if isinstance(tiers, str) else tuple(tiers)
    reading = Reading(Path(audio_root).absolute() if audio_root else None, allow_commands, need_text, wanted)
    try:
        utterances = _read_folder(path, part, reading) if path.is_dir() else _read_file(path, reading)
    except AsrError as error:
        utterances = []
        reading.problems += error.problems
    by_id: dict[str, Utterance] = {}
    for utterance in utterances:
        if (first := by_id.setdefault(utterance.id, utterance)) is not utterance:
            reading.report(
                utterance.origin, f"the id '{first.id}' is already used at {first.origin}; keep one"
            )
    reading.raise_problems()
    if not by_id:
        raise AsrError(at(path, None, "there are no utterances here; check the path"))
    return [_with_channel(by_id[key], channel) for key in sorted(by_id)]


def is_listing(path: Path) -> bool:
    """Whether the file is named like a list of utterances: a manifest, an MLF, a wav.scp and so on."""
    by_suffix = _suffix(path) in (*_MANIFESTS, ".fileids", ".transcription", ".mlf")
    return by_suffix or is_lhotse(path) or path.name in ("wav.scp", "feats.scp")


def _with_channel(utterance: Utterance, channel: int | None) -> Utterance:
    if channel is None or utterance.audio.channel is not None:
        return utterance
    return replace(utterance, audio=replace(utterance.audio, channel=channel))


def _read_file(path: Path, reading: Reading) -> list[Utterance]:
    if _suffix(path) in (".fileids", ".transcription"):
        return read_sphinx(path, reading)
    if _suffix(path) in _MANIFESTS:
        return (read_ljspeech if is_ljspeech(path) else read_manifest)(path, reading)
    if _suffix(path) == ".mlf":
        return read_mlf(path, reading)
    if is_lhotse(path):
        return (read_json_manifest if is_json_manifest(path) else read_lhotse)(path, reading)
    if path.name in ("wav.scp", "feats.scp"):
        return read_kaldi(path.parent, reading)
    if is_audio(path):
        texts = [file for file in _beside(path) if stem_of(file) == stem_of(path) and not is_audio(file)]
        return read_audio_folder(path.parent, [path, *texts], reading)
    if _suffix(path) in SUFFIXES:
        audio = list(filter(is_audio, _beside(path)))
        if not (stems := annotations_beside(audio, [path])):
            raise AsrError(at(path, None, "its recording is not beside it; give the two the same name"))
        return read_audio_folder(path.parent, [path, *(f for f in audio if stem_of(f) in stems)], reading)
    kinds = "a folder, an audio file, or a .csv, .tsv, .fileids, .mlf or .jsonl file"
    raise AsrError(at(path, None, f"this is not a corpus; name {kinds}"))


def _beside(path: Path) -> list[Path]:
    return sorted(file for file in path.parent.glob("*") if file.is_file())


def _read_folder(folder: Path, part: str | None, reading: Reading) -> list[Utterance]:
    if is_kaldi(folder):
        return read_kaldi(folder, reading)
    if inner := sphinx_part(folder, part) or lhotse_part(folder, part) or _named_part(folder, part):
        return _read_folder(inner, None, reading) if inner.is_dir() else _read_file(inner, reading)
    files = files_below(folder)
    if transcripts := [file for file in files if file.name.endswith(".trans.txt")]:
        return read_librispeech(transcripts, reading)
    if {".phn", ".wrd"} <= {file.suffix.lower() for file in files}:
        return read_timit(files, reading)
    utterances = read_audio_folder(folder, files, reading)
    if reading.tiers == ():
        files = [file for file in files if _suffix(file) not in SUFFIXES]
    if any(utterance.words is not None for utterance in utterances) and not (
        reading.tiers is None and _is_listed(folder, files, utterances)
    ):
        name_unread(folder, files, utterances)
        return utterances
    lists = [file for file in files if _is_list(file)]
    if len(lists) > 1:
        raise AsrError(at(folder, None, f"name one of its lists: {', '.join(map(str, lists[:10]))}"))
    if not lists and (folder / "text").is_file():
        raise AsrError(at(folder, None, "this Kaldi directory has no wav.scp; add one with `id path` lines"))
    if lists:
        utterances = _read_file(lists[0], reading)
        files = [f for f in files if is_audio(f) or not (f == lists[0] or is_kaldi(f.parent))]
    name_unread(folder, files, utterances)
    return utterances


def _is_listed(folder: Path, files: list[Path], utterances: list[Utterance]) -> bool:
    """Whether the only transcripts are annotation files, and the folder has a list, which comes first."""
    plain = any(u.words is not None and not u.recording for u in utterances)
    return not plain and any(_is_list(file) for file in files if file.parent == folder)


def _named_part(folder: Path, part: str | None) -> Path | None:
    """The sub-folder or manifest called `part`. Training and test parts are never read as one corpus."""
    children = {
        (child.name if child.is_dir() else child.name.partition(".")[0]).lower(): child
        for child in sorted(folder.glob("[!.]*"), key=lambda child: not child.is_dir())
        if child.is_dir() or _suffix(child) in (*_MANIFESTS, ".mlf") or _is_json_list(child)
    }
    if part and part.lower() in children:
        return children[part.lower()]
    kinds = {name: match[1] for name in sorted(children) if (match := _PART.fullmatch(name))}
    if len(chosen := [name for name, kind in kinds.items() if kind == part]) == 1:
        return children[chosen[0]]
    if len(set(kinds.values())) > 1 or (part and kinds):
        raise AsrError(
            at(folder, None, f"name one of its parts: {', '.join(str(children[k]) for k in kinds)}")
        )
    return None


def _is_list(path: Path) -> bool:
    manifest = _suffix(path) in _MANIFESTS and (has_header(path) or is_ljspeech(path))
    return manifest or _is_json_list(path) or path.name == "wav.scp" or _suffix(path) == ".mlf"


def _is_json_list(path: Path) -> bool:
    return is_lhotse(path) and is_json_manifest(path)


def _suffix(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix
