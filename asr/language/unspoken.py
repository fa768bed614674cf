"""Finding what a transcript holds besides speech: speaker labels and notes."""

import re
from collections.abc import Callable, Sequence

import regex

from asr.language.lexicon import GARBAGE, is_pause
from asr.language.text_rules import TextRules
from asr.language.vocabulary import Vocabulary

LONGEST_ASIDE = 3
"""Words. More than this in round brackets is taken for speech."""

_BRACKETS = r"\[(?:[^\[\]]|\[[^\[\]]*\])*\]|【[^【】]*】|\{[^{}]*\}|<[^\s<>][^<>]*>|\+\+[^\s+]+\+\+"
_ROUND = r"(?<![A-Za-z0-9(])\([^()]*\)(?![A-Za-z0-9)])|（[^（）]*）"
_MARKED = r"\(\([^()]*\)\)|(?<![\w*])\*[^\s*][^*]{0,40}\*(?![\w*])"
"""These hold a noise in some conventions, and doubtful or stressed words in others."""
_NOTE = re.compile(f"{_BRACKETS}|(?P<marked>{_MARKED})|(?P<round>{_ROUND})")
_MAY_HAVE_ANY = re.compile(r"[\[【{<(（:：+*]")
_NAME = r"\p{Lu}[\p{L}\p{M}\d._'’-]{0,30}"
_LABEL = regex.compile(rf"\s*(?:>>|-)?\s*([*@]?{_NAME}(?: (?:{_NAME}|#?\d+)){{0,2}}) ?[:：](?=\s|$)")
_TURN = regex.compile(r"\s*(\p{L}[\w.'’-]{0,30}(?: [\w.'’-]{1,30}){0,2}) ?(?::(?=\s|$)|：)")
_ROLE = re.compile(
    r"(?i)[*@]|.*\d|(speaker|spk|interviewe[re]|respondent|participant|moderator|narrator|host|guest|caller)\b"
)
_NOISE = re.compile(
    r"(?i)\b(applau[sd]|beep|bleep|breath|chuckl|clears|cough|crosstalk|giggl|inaudible|indistinct|laugh|music"
    r"|nois|paus|ring|sigh|silenc|slam|sneez|sniff|static|unclear|unintelligible)(e|s|es|ed|ing|ter)?\b"
)
_UNKNOWN_SPEECH = re.compile(r"(?i)\W(unk|spn|oov|spoken_noise|unintelligible|unclear|foreign)\W")


def is_unknown_speech(note: str) -> bool:
    """Whether a note, such as <unk>, stands for speech that was not written down."""
    return _UNKNOWN_SPEECH.fullmatch(note) is not None


class Unspoken:
    """Removes speaker labels and notes from lines, and tells `removed` the kind and text of each."""

    def __init__(
        self, rules: TextRules, vocabulary: Vocabulary, closed: bool, removed: Callable[[str, str], None]
    ) -> None:
        self._vocabulary, self._closed, self._removed = vocabulary, closed, removed
        self._letters = set(rules.letters)
        self._notes, self._labels = (
            None if patterns is None else [regex.compile(pattern) for pattern in patterns]
            for patterns in (rules.notes, rules.speaker_labels)
        )

    def is_dialogue(self, lines: Sequence[str]) -> bool:
        """Whether names and colons start most lines, or one name starts several, in any script and case."""
        if len(lines) < 2 or self._labels is not None or ":" in self._letters:
            return False
        names = [turn[1] for line in lines if (turn := _TURN.match(line))]
        return len(names) > max(len(lines) / 2, 1) or len(names) > 2 * len(set(names))

    def remove(self, line: str, *, starts_line: bool = True, dialogue: bool = False) -> str:
        if not (self._notes or self._labels or _MAY_HAVE_ANY.search(line)):
            return line
        line = self._without_label(line, dialogue) if starts_line else line
        for pattern in self._notes or ():
            line = pattern.sub(lambda note: self._note(note[0]) if note[0] else "", line)
        if self._notes is None:
            before, line = line, _NOTE.sub(lambda m: self._note(m[0]) if self._is_note(m) else m[0], line)
            if starts_line and line != before and _NOTE.match(before.lstrip()):  # as in `[00:12] ANNA: ...`
                line = self._without_label(line, dialogue)
        return line

    def _note(self, note: str) -> str:
        if is_unknown_speech(note):
            return f" {note if note[0] + note[-1] in ('<>', '[]', '{}') else GARBAGE} "
        if not is_pause(note):
            self._removed("notes", note)
        return " "

    def _is_note(self, match: re.Match[str]) -> bool:
        note, line = match[0], match.string
        if self._letters & {note[0], note[-1]}:
            return False
        if self._vocabulary:
            start = line.rfind(" ", 0, match.start()) + 1
            first = line[start : match.end() + 40].split()[0]
            if self._vocabulary.find(first.rstrip(",.;:!?")) or self._vocabulary.find(note):
                return False  # a word of the lexicon, as Buckwalter's `{bn` or a noise with its own phone
        if match["marked"]:
            return bool(_NOISE.search(note))
        if not match["round"] or _NOISE.search(note):
            return True
        words = re.findall(r"[\w'’]+", note)
        known = all(map(self._vocabulary.find, words))
        return len(words) <= LONGEST_ASIDE and not known

    def _without_label(self, line: str, dialogue: bool) -> str:
        if dialogue and (match := _TURN.match(line)):
            match = None if self._vocabulary.find(f"{match[1]}:") else match
        elif self._labels is None:
            match = _LABEL.match(line) if ":" in line or "：" in line else None
            match = match if match and self._is_label(match[1], line[match.end() :]) else None
        else:
            match = next(filter(None, (pattern.match(line.lstrip()) for pattern in self._labels)), None)
        if not match or not match[0]:
            return line
        self._removed("speaker labels", match[0].strip())
        return match.string[match.end() :]

    def _is_label(self, name: str, rest: str) -> bool:
        """`ENTER: FIVE` and `Note: it rains` are speech. A label stands out from the rest of its line."""
        words = name.split()
        if self._vocabulary.find(f"{words[-1]}:"):
            return False
        if _ROLE.match(name):
            return True
        if ":" in self._letters:
            return name.isupper() and len(name) > 1 and not rest.isupper()
        if self._closed and not any(map(self._vocabulary.find, words)):
            return True
        starts_sentence = _NOTE.sub("", rest).lstrip()[:1].isupper()  # a quotation starts with a mark
        return not rest.isupper() and any(map(str.isalpha, rest)) and (name.isupper() or starts_sentence)
