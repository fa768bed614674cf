"""Which tiers hold what was said, and whose speech each is."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from fnmatch import fnmatchcase
from itertools import combinations
from pathlib import Path
from typing import Literal

from asr.corpus.annotations.tiers import Entry, Tier
from asr.errors import AsrError, at
from asr.text import fold

Role = Literal["other", "phones", "words", "text", "unknown"]

RENAMED = " (original)"
"""Ends the name of a user's tier whose own name was taken by a new one."""
_ROLES: dict[Role, str] = {
    "other": """translation translations transl free gloss glosses gls traduction traducción traduccion
        tradução traducao traduzione übersetzung vertaling terjemahan перевод note notes comment comments
        commentaire remarks notas ref reference segnum title morph morphs morpheme morphemes pos lemma
        syllable syllables syll tone tones tobi prosody noise noises events gesture gestures gaze
        ft fte ftn tf tl nt mb ge gn ps""",
    "phones": "phone phones phoneme phonemes phn phon",
    "words": "word words wrd mot mots palabras wörter wd",
    "text": """text txt tx transcript transcription transcripción transkription orthography ortho orth ort
        utterance utterances utt sentence sentences phrase phrases speech default subtitles""",
}
"""The first role that a word of a tier's name has is the tier's."""
_ROLE_OF = {word: role for role, words in _ROLES.items() for word in words.split()}
_WEBMAUS: dict[str, Role] = {"MAU": "phones", "ORT-MAU": "words", "KAN-MAU": "other", "MAS": "other"}
_LANGUAGES = """english eng en french français francais fra fr spanish español espanol spa es portuguese
    português por pt german deutsch de russian ru indonesian chinese mandarin swahili arabic ipa
    phonetic phonemic"""
"""Of two tiers with the same times, one with such a name is not the transcript."""
_TWINS, _NEAR = 0.8, 0.2
"""Tiers describe the same speech if this share of their intervals agree to within this many seconds."""
_NAME_WORD = re.compile(r"[A-Z]?[^\W\d_A-Z]+|[^\W\d_]+")


def role_of(tier: Tier) -> Role:
    """What its name, or else the name of its ELAN type, says that a tier holds."""
    if tier.points or tier.name.endswith(RENAMED):
        return "other"
    if tier.name in _WEBMAUS:
        return _WEBMAUS[tier.name]
    name = tier.name.partition("@")[0] if tier.name != tier.participant else ""
    roles = {_ROLE_OF[fold(word[0])] for word in _role_words(name)}
    if not roles and any(_ROLE_OF[fold(word[0])] == "other" for word in _role_words(tier.type)):
        return "other"
    return next((role for role in _ROLES if role in roles), "unknown")


def speaker_of(tier: Tier) -> str:
    """The participant, or the A of `A`, `tx@A` and `A - words`. Empty for a name such as `transcription`."""
    if tier.participant or "@" in tier.name or tier.name in _WEBMAUS:
        return tier.participant or tier.name.partition("@")[2]
    if not (words := _role_words(tier.name)):
        return tier.name
    return tier.name[: words[0].start()].strip(" -_.:(") or tier.name[words[-1].end() :].strip(" -_.:()")


def matches(tier: Tier, pattern: str) -> bool:
    return fold(tier.name) == fold(pattern) or fnmatchcase(fold(tier.name), fold(pattern))


def speech_tiers(path: Path, tiers: Sequence[Tier], wanted: Sequence[str] | None) -> list[Tier]:
    """The tiers whose names are `wanted`, or by default one account of each speaker's speech."""
    tiers = [tier for tier in tiers if tier.entries and not tier.points]
    if wanted is not None:
        return [tier for tier in tiers if any(matches(tier, pattern) for pattern in wanted)]
    spoken = [tier for tier in tiers if role_of(tier) in ("text", "unknown")]
    parents = {tier.name: tier.parent for tier in tiers}
    words = [tier for tier in tiers if role_of(tier) == "words"]
    names = {tier.name for tier in spoken + words}
    spoken = [tier for tier in spoken if names.isdisjoint(_ancestors(tier, parents))]
    for upper, lower in combinations(list(spoken), 2):
        if upper in spoken and lower in spoken and _are_twins(upper, lower):
            spoken.remove(_commentary(path, upper, lower))
    return spoken + [tier for tier in words if not any(_covers(other, tier) for other in spoken)]


def _role_words(name: str) -> list[re.Match[str]]:
    """`MB` is a person's initials, where `mb` is morpheme breaks."""
    return [
        word
        for word in _NAME_WORD.finditer(name)
        if fold(word[0]) in _ROLE_OF
        and (
            len(word[0]) > 3
            or word[0].islower()
            or fold(word[0]) in ("ref", "pos", "txt", "ort", "phn", "wrd")
        )
    ]


def _ancestors(tier: Tier, parents: dict[str, str]) -> list[str]:
    found = [tier.parent] if tier.parent else []
    while found and (parent := parents.get(found[-1])) and parent not in found:
        found.append(parent)
    return found


def _are_twins(upper: Tier, lower: Tier) -> bool:
    if upper.participant and lower.participant and upper.participant != lower.participant:
        return False
    fewer, more = sorted((upper.entries, lower.entries), key=len)
    starts = [entry.start for entry in more]

    def has_twin(entry: Entry) -> bool:
        near = more[bisect_left(starts, entry.start - _NEAR) : bisect_left(starts, entry.start + _NEAR)]
        return any(abs(other.end - entry.end) < _NEAR for other in near)

    if len(fewer) < 3 and len(more) > 3 * len(fewer):  # a listener's one remark may coincide by chance
        return False
    return sum(map(has_twin, fewer)) >= _TWINS * len(fewer)


def _commentary(path: Path, upper: Tier, lower: Tier) -> Tier:
    """Which of two tiers with the same times is not the transcript."""

    def rank(tier: Tier, other: Tier) -> tuple[bool, bool, bool]:
        words = set(_NAME_WORD.findall(fold(tier.name)))
        derived = words > set(_NAME_WORD.findall(fold(other.name)))
        return role_of(tier) == "text", not derived, words.isdisjoint(_LANGUAGES.split())

    if rank(upper, lower) == rank(lower, upper):
        problem = (
            f"the tiers '{upper.name}' and '{lower.name}' have the same times, so one may be a translation"
        )
        raise AsrError(at(path, None, f"{problem}; name those that were spoken with --tier, or `tiers:`"))
    return lower if rank(upper, lower) > rank(lower, upper) else upper


def _covers(spoken: Tier, words: Tier) -> bool:
    """Whether a tier of words only repeats a tier of utterances."""
    speakers = speaker_of(spoken), speaker_of(words)
    return not all(speakers) or speakers[0] == speakers[1] or words.parent == spoken.name
