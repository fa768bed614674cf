"""Scoring the boundaries in one set of TextGrids or TIMIT labels against another's."""

import logging
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import Any

import regex

from asr.corpus.annotations.textgrid import read_textgrid
from asr.corpus.files import files_below
from asr.corpus.timit import read_labels
from asr.errors import AsrError, at, some
from asr.scoring.boundaries import TOLERANCES, EdgeErrors, Label
from asr.scoring.folding import TIMIT_61_TO_39
from asr.text import fold

log = logging.getLogger(__name__)

LEVELS = ("words", "phones")
_TIMIT = {".wrd": "words", ".phn": "phones"}
_TIER = regex.compile(r"(?:(.*?)[\s_-]+)?(word|phone)s?(?: \d+)?")
_PAUSES = {"sil", "sp", "<sil>", "<eps>", "<p:>", "h#", "pau", "epi"}
_RELEASES = {"bcl": "b", "dcl": "d jh", "gcl": "g", "pcl": "p", "tcl": "t ch", "kcl": "k"}

Name = tuple[str, ...]
"""A recording's folders and file name, without its suffix."""
Speakers = dict[str, list[Label]]


@dataclass(frozen=True)
class BoundaryScore:
    levels: dict[str, EdgeErrors]
    """`words`, `phones` or both."""
    recordings: int
    missing: tuple[str, ...]
    """The reference's recordings that the hypothesis lacks. Their labels count as unpaired."""

    def as_dict(self) -> dict[str, Any]:
        levels = {level: errors.as_dict() for level, errors in self.levels.items()}
        return {"recordings": self.recordings, "missing": list(self.missing), **levels}

    def __str__(self) -> str:
        tables = ("\n".join(_table(level, errors)) for level, errors in self.levels.items())
        return "\n\n".join([*tables, "Errors are in ms. A signed error is negative where HYP is early."])


def score_boundaries(
    ref: str | PathLike[str],
    hyp: str | PathLike[str],
    *,
    word_tier: str | None = None,
    phone_tier: str | None = None,
) -> BoundaryScore:
    """Compare the starts and ends of words and phones in two files, or in two folders of them.

    Files are TextGrids, or TIMIT's .wrd and .phn. Tiers are those called `words` and `phones`, perhaps after
    a speaker's name, unless a file has a tier of the name given here.
    """
    refs, hyps, named = _files(Path(ref)), _files(Path(hyp)), {"words": word_tier, "phones": phone_tier}
    alone = Path(ref).is_file() and Path(hyp).is_file()
    partners = dict(zip(refs, hyps, strict=True)) if alone else _partners(list(refs), list(hyps))
    if not partners:
        names = some("/".join(name) for name in refs)
        raise AsrError(at(hyp, None, f"no file here is named like one of {ref} ({names}); name them alike"))
    levels = {level: EdgeErrors() for level in LEVELS}
    for name, files in refs.items():
        wanted, found = _read(files, named), _read(hyps[partners[name]] if name in partners else [], named)
        for level, speakers in wanted.items():
            for own, other in _by_speaker(speakers, found.get(level, {})):
                levels[level].add(*_comparable(level, own, other))
    if not (levels := {level: errors for level, errors in levels.items() if errors.paired}):
        raise AsrError(
            f"{ref} and {hyp} have no words or phones in common; if their tiers are not called"
            " 'words' and 'phones', name them with --word-tier and --phone-tier"
        )
    if missing := tuple("/".join(name) for name in refs if name not in partners):
        log.warning("%s lacks %d recordings, which are not scored: %s", hyp, len(missing), some(missing))
    return BoundaryScore(levels, len(partners), missing)


def _files(path: Path) -> dict[Name, list[Path]]:
    if not path.exists():
        raise AsrError(at(path, None, "there is no such file or folder; check the path"))
    found, root = defaultdict[Name, list[Path]](list), path if path.is_dir() else path.parent
    for file in files_below(path) if path.is_dir() else [path]:
        if file.suffix.lower() in (".textgrid", *_TIMIT):
            found[tuple(map(fold, file.relative_to(root).with_suffix("").parts))].append(file)
    if not found:
        raise AsrError(at(path, None, "boundaries are read from .TextGrid, .wrd and .phn files; name some"))
    return found


def _partners(refs: Sequence[Name], hyps: Sequence[Name]) -> dict[Name, Name]:
    """By file name, with as many of its folders as it takes to leave one file on each side."""
    partners: dict[Name, Name] = {}
    for depth in range(1, max(map(len, refs)) + 2):
        sides = defaultdict[Name, tuple[list[Name], list[Name]]](lambda: ([], []))
        for side, names in enumerate((refs, hyps)):
            for name in names:
                sides[name[-depth:]][side].append(name)
        partners |= {own[0]: other[0] for own, other in sides.values() if len(own) == len(other) == 1}
    return partners


def _read(files: Sequence[Path], named: Mapping[str, str | None]) -> dict[str, Speakers]:
    """By level. TIMIT's labels are taken before those of a TextGrid beside them."""
    levels: dict[str, Speakers] = {}
    for file in sorted(files, key=lambda file: file.suffix.lower() in _TIMIT):
        if level := _TIMIT.get(file.suffix.lower()):
            levels[level] = {"": [Label(text, start, end) for start, end, text in read_labels(file)]}
            continue
        tiers = [tier for tier in read_textgrid(file) if not tier.points]
        for level in LEVELS:
            matches = ((_TIER.fullmatch(fold(tier.name.strip())), tier) for tier in tiers)
            usual = [(match[1] or "", tier) for match, tier in matches if match and f"{match[2]}s" == level]
            for speaker, tier in [("", tier) for tier in tiers if tier.name == named[level]] or usual:
                labels = levels.setdefault(level, {}).setdefault(speaker, [])
                labels += [Label(entry.text, entry.start, entry.end) for entry in tier.entries]
    return levels


def _by_speaker(ref: Speakers, hyp: Speakers) -> list[tuple[list[Label], list[Label]]]:
    """If the two name their speakers differently, all speakers are taken together."""
    if ref.keys() <= hyp.keys():
        return [(labels, hyp[speaker]) for speaker, labels in ref.items()]
    return [(list(chain(*ref.values())), list(chain(*hyp.values())))]


def _comparable(level: str, *sides: Sequence[Label]) -> list[list[Label]]:
    """In order and without pauses. Case, punctuation in words and stress digits on phones are ignored."""
    tidy = [
        sorted((label._replace(text=fold(label.text.strip())) for label in side), key=lambda one: one.start)
        for side in sides
    ]
    timit = level == "phones" and any(label.text in ("h#", *_RELEASES) for label in chain(*tidy))
    ignored = r"\p{P}" if level == "words" else r"(?<=\p{L})\d$"
    tidy = [
        [one._replace(text=regex.sub(ignored, "", one.text)) for one in side if one.text not in _PAUSES]
        for side in tidy
    ]
    return list(map(_as_phonemes, tidy)) if timit else tidy


def _as_phonemes(labels: Sequence[Label]) -> list[Label]:
    """TIMIT's labels as a lexicon has them: a closure and its release are one stop, and `q` is no phone."""
    phones: list[Label] = []
    for label in labels:
        if (
            phones
            and phones[-1].end == label.start
            and label.text in _RELEASES.get(phones[-1].text, "").split()
        ):
            label = label._replace(start=phones.pop().start)
        phones.append(label)
    names = (p.text[0] if p.text in _RELEASES else TIMIT_61_TO_39.get(p.text, p.text) for p in phones)
    return [phone._replace(text=name) for phone, name in zip(phones, names, strict=True) if name]


def _table(level: str, errors: EdgeErrors) -> Iterator[str]:
    yield f"{level.capitalize()}: {errors.paired} of the reference's {errors.labels} have a counterpart"
    limits = "".join(f"<={ms} ms".rjust(9) for ms in TOLERANCES)
    yield f"{'':18}  edges{limits}    mean  median  signed"
    for kind, row in errors.as_dict()["edges"].items():
        shares = "".join(f"{share:8.1f}%" for share in row["within_ms"].values())
        sizes = f"{row['mean_ms']:8.1f}{row['median_ms']:8.1f}{row['signed_mean_ms']:+8.1f}"
        yield f"{kind:18}{row['count']:7}{shares}{sizes}"
