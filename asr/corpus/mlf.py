"""HTK label files of words. A master label file's audio is below its folder or below audio_root."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import filterfalse, takewhile
from pathlib import Path

from asr.corpus.files import files_below, is_audio
from asr.corpus.reading import Reading, entries, ids_for, safe_id, words_of
from asr.corpus.utterance import AudioSource, Utterance
from asr.errors import AsrError, at
from asr.text import nfc

_LABEL = re.compile(r"(?:\d+\s+){0,2}(\S+)(?:\s+[-+]?[\d.]+(?:[eE][-+]?\d+)?)?")  # [start [end]] name [score]
_TIME = re.compile(r"[0-9]+(?:[.,][0-9]+)?")
_SCORE = re.compile(r"[-+]?[\d.]+(?:[eE][-+]?\d+)?")
_FRAME = 100_000  # 10 ms, in HTK's units of 100 ns
_NOT_WORDS = {"sil", "sp", "!ENTER", "!EXIT", "!NULL", "SENT-START", "SENT-END", "!SENT_START", "!SENT_END"}


def read_mlf(path: Path, reading: Reading) -> list[Utterance]:
    root = reading.audio_root or path.absolute().parent
    audio = defaultdict(list)
    for file in filter(is_audio, files_below(root)):
        audio[nfc(file.stem)].append(file)
    blocks = list(_blocks(path, reading))
    utterances = []
    for key, (origin, name, words) in zip(ids_for([name for _, name, _ in blocks]), blocks, strict=True):
        files = audio[name.name]
        if len(files) > 1:
            files = [file for file in files if nfc(file.parent.name) == name.parent.name] or files
        if len(files) > 1:
            reading.report(origin, f"the audio could be {files[0]} or {files[1]}; set audio_root")
        file = files[0] if files else root / f"{name.name}.wav"
        flat = file.parent == root or file.parent.name.lower() in ("wav", "wavs", "audio")
        speaker = None if flat else safe_id(file.parent.name)
        utterances.append(
            Utterance(key, AudioSource(file), words_of(" ".join(words)), speaker, origin=origin)
        )
    return utterances


def timed_label_words(lines: Sequence[Sequence[str]]) -> tuple[str, ...] | None:
    """The words of an HTK label file, given as each line's fields. None if the lines have no times.

    Where lines have phones and then words, as HVite's -m writes them, the words are read. Times with
    fractions are seconds, as sound editors write them, and there a label may be a phrase.
    """
    labels = list(takewhile(lambda fields: list(fields) != ["///"], lines))
    if not all(len(f) > 1 and _TIME.fullmatch(f[0]) and _TIME.fullmatch(f[1]) for f in labels):
        return None
    if len(labels) > 1 and not all(f[1].isdecimal() for f in labels):
        phrases = (" ".join(f[2:]) for f in labels)
        return words_of(" ".join(phrase for phrase in phrases if phrase not in _NOT_WORDS))
    several, labels = len(labels) > 1, [fields for fields in labels if len(fields) > 2]
    if not labels:
        return None
    if not several:  # it may be a sentence that starts with two numbers
        start, end, _, *score = (field.replace(",", ".") for field in labels[0])
        plausible = float(start) == 0 or float(end) >= _FRAME or "." in end
        if not plausible or float(start) >= float(end) or not all(map(_SCORE.fullmatch, score)):
            return None
    levels = [[f[2], *filterfalse(_SCORE.fullmatch, f[3:])] for f in labels]
    top = max(map(len, levels))
    names = [level[-1] for level in levels if len(level) == top == len(levels[0])] or [f[2] for f in labels]
    return words_of(" ".join(_unescaped(name) for name in names if name not in _NOT_WORDS))


def _blocks(path: Path, reading: Reading) -> Iterator[tuple[str, Path, list[str]]]:
    """Each transcript's `file:line`, its pattern without wildcard or suffix, and its words."""
    lines = entries(path)
    if next(lines, ("", ""))[1] != "#!MLF!#":
        raise AsrError(at(path, 1, "a master label file must start with #!MLF!#"))
    for origin, line in lines:
        pattern = re.fullmatch(r'"(?:\*/?)?([^"*?]*[^"*?/.])"', line)
        if not pattern:
            raise AsrError(f'{origin}: expected the name of one file in quotes, such as "*/name.lab"')
        words: list[str] = []
        alternative = False
        for place, label in lines:
            if label == ".":
                break
            alternative |= label == "///"
            if re.fullmatch(r'".*\.(lab|rec)"', label):
                raise AsrError(f"{place}: the transcript above must end with a lone full stop")
            if not (match := _LABEL.fullmatch(label)):
                reading.report(place, "expected one word a line, as `[start end] word`")
            elif not alternative and match[1] not in _NOT_WORDS:
                words.append(_unescaped(match[1]))
        else:
            reading.report(
                origin, "this transcript does not end with a lone full stop; is the file cut short?"
            )
        yield origin, Path(nfc(pattern[1])).with_suffix(""), words


def _unescaped(word: str) -> str:
    """HTK quotes awkward words, and writes bytes outside ASCII as octal escapes."""
    if len(word) > 2 and word[0] == word[-1] and word[0] in "\"'":
        word = word[1:-1]
    escape = rb"\\(?:([0-3][0-7]{2})|(.))"
    raw = re.sub(escape, lambda match: match[2] or bytes([int(match[1], 8)]), word.encode())
    return raw.decode(errors="backslashreplace")
