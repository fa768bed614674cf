"""Aligning each hypothesis with its reference, by the method that suits the pair."""

from collections.abc import Mapping, Sequence
from itertools import islice
from typing import Literal, NamedTuple

from asr.errors import AsrError
from asr.scoring.edits import SCLITE_MAX_WORDS, Codes, sclite_scripts, unit_script
from asr.scoring.markup import Alternatives, OptionalWord
from asr.scoring.network import COSTS, MAX_CELLS, align_network, size
from asr.scoring.numbering import Vocabulary
from asr.scoring.pieces import pieces

Transcripts = Mapping[str, Sequence[str]]
Weights = Literal["unit", "sclite"]


class Alignment(NamedTuple):
    ref: Sequence[str]
    """With its alternatives chosen."""
    hyp: Sequence[str]
    pieces: list[tuple[Codes, Codes]]
    script: str


def align(
    references: Transcripts, hypotheses: Transcripts, vocabulary: Vocabulary, weights: Weights, verbatim: bool
) -> dict[str, Alignment]:
    """With `verbatim`, no word is optional, as in plain sclite, and long pairs are aligned whole."""
    marks = {Alternatives} if verbatim else {Alternatives, OptionalWord}
    found, plain = {}, []
    for id, ref in references.items():
        hyp, script = hypotheses.get(id, ()), None
        if not marks.isdisjoint(map(type, (*ref, *hyp))):
            _check_marks(id, ref, hyp)
            ref, hyp, script = align_network(ref, hyp, vocabulary.__getitem__, COSTS[weights], not verbatim)
        codes = vocabulary.encode(ref), vocabulary.encode(hyp)
        parts: list[tuple[Codes, Codes]] = [codes] if verbatim else pieces(*codes)
        found[id] = Alignment(ref, hyp, parts, script or "")
        if script is None:
            plain.append(id)
            if (
                weights == "sclite"
                and (words := max(len(side) for p in parts for side in p)) > SCLITE_MAX_WORDS
            ):
                raise AsrError(
                    f"'{id}' has {words:,} words to align at once and sclite weights allow "
                    f"{SCLITE_MAX_WORDS:,}; split it, or use unit weights"
                )
    refs, hyps = ([part[side] for id in plain for part in found[id].pieces] for side in (0, 1))
    scripts = iter(sclite_scripts(refs, hyps)) if weights == "sclite" else map(unit_script, refs, hyps)
    for id in plain:
        found[id] = Alignment(*found[id][:3], "".join(islice(scripts, len(found[id].pieces))))
    return found


def _check_marks(id: str, ref: Sequence[str], hyp: Sequence[str]) -> None:
    if Alternatives in map(type, hyp):
        raise AsrError(
            f"the hypothesis of '{id}' has alternatives, which only a reference may have; keep one"
        )
    if size(ref) * len(hyp) > MAX_CELLS:
        limit = f"about {int(MAX_CELLS**0.5) // 1000 * 1000:,} words"
        raise AsrError(f"'{id}' has alternatives or optional words, which allow {limit} a line; split it")
