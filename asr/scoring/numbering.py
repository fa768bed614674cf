"""Words as integers, which is how they are aligned."""

from collections.abc import Iterable, Mapping

from asr.text import fold, nfc

_DROPPED = 0


class Vocabulary(dict[str, int]):
    """Maps words to integers as they are met. Spellings that count as the same word share a number."""

    def __init__(self, folding: Mapping[str, str | None], case_sensitive: bool) -> None:
        self._key = nfc if case_sensitive else fold
        self._folding = {self._key(source): target for source, target in folding.items()}
        self._numbers: dict[str, int] = {}
        self._keys = [""]
        self._spellings = [""]

    def __missing__(self, word: str) -> int:
        target = self._folding.get(self._key(word), word)
        self[word] = number = _DROPPED if target is None else self._number(target)
        return number

    def _number(self, word: str) -> int:
        key = self._key(word)
        if key not in self._numbers:
            self._numbers[key] = len(self._keys)
            self._keys.append(key)
            self._spellings.append(word)
        return self._numbers[key]

    def encode(self, words: Iterable[str]) -> tuple[int, ...]:
        """The numbers of the words that the folding keeps."""
        return tuple(filter(None, map(self.__getitem__, words)))

    def text(self, numbers: Iterable[int]) -> str:
        """The characters that are compared, with a space between words."""
        return " ".join([self._keys[number] for number in numbers])

    def spelling(self, word: str | None) -> str | None:
        """The first spelling seen of a word, after folding."""
        return None if word is None else self._spellings[self[word]]
