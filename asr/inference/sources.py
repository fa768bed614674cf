"""Gathering the utterances that files, folders and corpora on a command line stand for."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from asr.corpus.files import is_audio
from asr.corpus.quality import quality_warnings
from asr.corpus.read import is_listing, read_corpus
from asr.corpus.reading import ids_for
from asr.corpus.survey import narrow_band, survey
from asr.corpus.utterance import AudioSource, Utterance
from asr.errors import AsrError
from asr.inference.results import Transcript

log = logging.getLogger(__name__)


def gather(
    paths: Sequence[Path], channel: int | None = None, **options: Any
) -> tuple[list[Utterance], list[str]]:
    """The utterances, with distinct ids and speakers, and the problems of the paths that could not be read.

    A file that lists no corpus is taken for audio, whatever its name. `options` are those of `read_corpus`.
    """
    options["tiers"] = options.get("tiers") or ()  # a recording is whole, even if a part of it is annotated
    distinct = list({path.resolve(): path for path in paths}.values())
    files = [path for path in distinct if not path.is_dir() and (is_audio(path) or not is_listing(path))]
    files = [] if options["tiers"] else files
    names = [path.absolute().with_suffix("") if path.name else path for path in files]
    ids = ids_for(names if len(set(names)) == len(names) else [path.absolute() for path in files])
    loose = [
        Utterance(key, AudioSource(path, channel=channel), origin=str(path))
        for key, path in zip(ids, files, strict=True)
    ]
    groups, problems, taken = {Path("files"): loose}, list[str](), set(files)
    for path in (path for path in distinct if path not in taken):
        try:
            groups[path.resolve()] = read_corpus(path, channel=channel, need_text=False, **options)
        except AsrError as error:
            problems += error.problems
    return _apart(groups), problems


def _apart(groups: dict[Path, list[Utterance]]) -> list[Utterance]:
    """Where two corpora share a name, names of that kind all take their corpus's name as a prefix."""
    prefixes = ids_for(list(groups))
    for field in ("id", "speaker", "recording"):
        names = [{getattr(u, field) for u in group} - {None} for group in groups.values()]
        if len(set().union(*names)) < sum(map(len, names)):
            groups = {
                path: [_prefixed(u, field, prefix) for u in group]
                for prefix, (path, group) in zip(prefixes, groups.items(), strict=True)
            }
    return [u for group in groups.values() for u in group]


def _prefixed(utterance: Utterance, field: str, prefix: str) -> Utterance:
    name = getattr(utterance, field)
    changes: dict[str, Any] = {field: name and f"{prefix}-{name}"}
    return replace(utterance, **changes)


def usable(utterances: Sequence[Utterance], rate: int) -> tuple[list[Utterance], list[Transcript]]:
    """The surveyed utterances, and an empty transcript with its problem for each of the rest."""
    found, skipped = survey(utterances)
    if narrow := narrow_band(found, rate):
        warn_of_narrow_band(
            f"{len(narrow)} of the recordings, such as '{narrow[0].id}',", narrow[0].rate, rate
        )
    for warning in quality_warnings(found, rate):
        log.warning("%s", warning)
    by_id = {u.id: u for u in utterances}
    return found, [Transcript(by_id[s.id], (), problem=s.reason) for s in skipped]


def warn_of_narrow_band(what: str, rate: int, model_rate: int) -> None:
    log.warning(
        f"{what} came at {rate} Hz, but the model listens at {model_rate} Hz; expect many more errors,"
        f" or train with `sample_rate: {rate}`"
    )
