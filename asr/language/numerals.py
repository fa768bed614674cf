"""Numerals as words, through num2words."""

import re
import unicodedata
from decimal import Decimal
from functools import cache

NUMERAL = re.compile(r"\d+(?:[.,]\d+)*")
LONGEST_NUMBER = 12
"""Digits. A longer numeral is read digit by digit, as is one that starts with 0."""

_ALIASES = {
    "kk": "kz",
    "nb": "no",
    "cmn": "zh",
    "eng": "en",
    "fra": "fr",
    "deu": "de",
    "spa": "es",
    "rus": "ru",
}
_DECIMAL_POINT = {"am", "ar", "bn", "cy", "en", "he", "ja", "kn", "ko", "te", "th", "zh"}
"""The languages that write 1,000.5. The others write 1.000,5."""
_ORDINAL_ENDINGS = {"en": "st nd rd th", "fr": "e er ème", "nl": "e de ste", "es": "º", "pt": "º", "it": "º"}
_SIGNS = {
    "en": {
        "%": "percent",
        "&": "and",
        "@": "at",
        "°": "degrees",
        "$": "dollars",
        "£": "pounds",
        "€": "euros",
    },
    "fr": {"%": "pour cent", "&": "et", "€": "euros"},
    "de": {"%": "Prozent", "&": "und", "€": "Euro"},
    "es": {"%": "por ciento", "&": "y", "€": "euros"},
}


@cache
def _converter(language: str) -> str | None:
    """num2words's name for a language. Left to itself it would take `fry` for `fr`."""
    from num2words import CONVERTER_CLASSES

    base, *rest = re.split("[-_]", language)
    base = _ALIASES.get(base.lower(), base.lower())
    names = [*(f"{base}_{region.upper()}" for region in rest), base]
    return next((name for name in names if name in CONVERTER_CLASSES), None)


def can_spell_numerals(language: str | None) -> bool:
    return language is not None and _converter(language) is not None


def spell_out(word: str, language: str | None) -> list[str] | None:
    """The words for the numerals and signs in `word`, with its other letters. None if they are not known."""
    name = _converter(language) if language else None
    if name is None:
        return None
    base = name.partition("_")[0]
    signs = _SIGNS.get(base, {})
    word = re.sub(r"^([$£€])(.+)", r"\2\1", word)
    parts = [part for part in re.split(rf"({NUMERAL.pattern}|[%&@°$£€])|[-:]", word) if part]
    try:
        if (
            len(parts) == 2
            and parts[0].isdecimal()
            and parts[1].lower() in _ORDINAL_ENDINGS.get(base, "").split()
        ):
            return _say(int(parts[0]), name, "ordinal")
        said: list[str] = []
        for before, part in zip(["", *parts], parts, strict=False):
            if NUMERAL.fullmatch(part):
                said += _number(part, name, may_be_year=base == "en" and len(parts) == 1)
            elif before == "1" and part in signs:
                said += signs[part].removesuffix("s").split()
            else:
                said += signs.get(part, part).split()
    except (ArithmeticError, LookupError, NotImplementedError, TypeError, ValueError, AttributeError):
        return None  # num2words's languages each fail in their own way on what they do not cover
    return None if said == [word] else said


def _number(numeral: str, name: str, may_be_year: bool) -> list[str]:
    digits = "".join(str(unicodedata.decimal(char, char)) for char in numeral)
    point, comma = ".," if name.partition("_")[0] in _DECIMAL_POINT else ",."
    if re.fullmatch(rf"[1-9]\d{{0,2}}(\{comma}\d{{3}})+(\{point}\d+)?", digits):
        digits, may_be_year = digits.replace(comma, ""), False
    groups = re.split("[.,]", digits)
    if len(groups) == 2 and len(digits) <= LONGEST_NUMBER:
        return _say(Decimal(".".join(groups)), name)
    if len(groups) > 1:
        return [word for group in groups for word in _number(group, name, False)]
    if digits.startswith("0") or len(digits) > LONGEST_NUMBER:
        return [word for digit in digits for word in _say(int(digit), name)]
    return _say(int(digits), name, "year" if may_be_year and 1100 <= int(digits) < 2100 else "cardinal")


def _say(number: int | Decimal, name: str, kind: str = "cardinal") -> list[str]:
    from num2words import num2words

    return re.findall(r"[^\s,-]+", num2words(number, lang=name, to=kind))
