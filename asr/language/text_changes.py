"""What the text pipeline changed, with counts."""

import logging
from collections import Counter, defaultdict

log = logging.getLogger(__name__)

_SENTENCES = {
    "speaker labels": "removed {n} speaker labels",
    "notes": "removed {n} notes",
    "punctuation": "removed {n} punctuation marks",
    "characters": "removed {n} stress marks, invisible or unwanted characters",
    "replacements": "made {n} replacements",
    "numerals": "spelt out {n} numerals and signs",
    "unknown numerals": "took {n} numerals for speech of unknown sound (`language` can spell them out)",
    "splits": "split {n} words",
}


class TextChanges:
    def __init__(self) -> None:
        self.counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
        """For each kind of change, how often each piece of text underwent it."""

    def __bool__(self) -> bool:
        return bool(self.counts)

    def __repr__(self) -> str:
        return f"<TextChanges: {self.totals()}>"

    def add(self, kind: str, text: str, times: int = 1) -> None:
        self.counts[kind][text] += times

    def totals(self) -> dict[str, int]:
        return {kind: self.counts[kind].total() for kind in _SENTENCES if kind in self.counts}

    def log(self, source: object) -> None:
        for line in self.lines():
            log.info("%s: %s", source, line)

    def lines(self, examples: int = 5) -> list[str]:
        """A sentence for each kind of change, with its commonest examples."""
        return [
            _SENTENCES[kind].format(n=f"{total:,}")
            + ": "
            + "  ".join(f"{_visible(text)} ({n:,})" for text, n in self.counts[kind].most_common(examples))
            for kind, total in self.totals().items()
        ]


def _visible(text: str) -> str:
    shown = "".join(char if char.isprintable() else f"U+{ord(char):04X}" for char in text[:40])
    return shown + "…" * (len(text) > 40)
