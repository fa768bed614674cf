"""Numerals as words, through num2words."""

import re
import unicodedata
from decimal import Decimal
from functools import cache

NUMERAL = re.compile(r"\d+(?:[.,٫]\d+|['’٬]\d{3}(?!\d))*")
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
_ORDINAL_ENDINGS = {
    "en": "st nd rd th",
    "fr": "e er re ère ème",
    "nl": "e de ste",
    **dict.fromkeys(("es", "pt", "it"), "º ª"),
}
_SPACED = re.compile(r"(?<![\w.,:/])(?<!\d-)[1-9]\d{0,2}(?: \d{3})+(?!\d|[-:/]\d)")
_MAY_BE_SPACED = re.compile(r"\d\s\d")
_OTHER_MARKS = str.maketrans("٫", ".", "'’٬")
_MINUS = {
    "en": "minus",
    "de": "minus",
    "fr": "moins",
    "es": "menos",
    "pt": "menos",
    "it": "meno",
    "ru": "минус",
}
_SIGNS = {
    "en": {
        "%": "percent",
        "&": "and",
        "@": "at",
        "°": "degrees",
        "+": "plus",
        "=": "equals",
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


def join_thousands(line: str, language: str | None) -> str:
    """`10 000` as `10000`. Where commas are the custom, as in English, it takes a last group of 000."""
    if not language or not _MAY_BE_SPACED.search(line):
        return line
    round_only = re.split("[-_]", _converter(language) or language)[0] in _DECIMAL_POINT
    return _SPACED.sub(
        lambda found: found[0] if round_only and not found[0].endswith(" 000") else found[0].replace(" ", ""),
        " ".join(line.split()),
    )


def spell_out(word: str, language: str | None) -> list[str] | None:
    """The words for the numerals and signs in `word`, with its other letters. None if they are not known."""
    name = _converter(language) if language else None
    if name is None:
        return None
    base = name.partition("_")[0]
    signs = _SIGNS.get(base, {})
    said = _MINUS.get(base, "").split() if word.startswith(("-", "−")) else []
    moved = re.sub(r"^([$£€])(.+)", r"\2\1", word.lstrip("-−").replace(".º", "º").replace(".ª", "ª"))
    parts = [part for part in re.split(rf"({NUMERAL.pattern}|[%&@°$£€+=])|[-:]", moved) if part]
    try:
        if base == "en" and (idiom := _in_english(word, name)):
            return idiom
        if (
            len(parts) == 2
            and re.fullmatch(r"\d+(?:[.,]\d{3})*", parts[0])
            and parts[1].lower() in _ORDINAL_ENDINGS.get(base, "").split()
        ):
            return _say(int(re.sub("[.,]", "", parts[0])), name, "ordinal")
        for before, part in zip(["", *parts], parts, strict=False):
            if NUMERAL.fullmatch(part):
                said += _number(part, name, may_be_year=base == "en" and len(parts) == 1)
            elif before == "1" and part in signs:
                said += signs[part].removesuffix("s").split()
            elif part in signs or any(map(str.isalpha, part)) or len(parts) == 1:
                said += signs.get(part, part).split()
    except (ArithmeticError, LookupError, NotImplementedError, TypeError, ValueError, AttributeError):
        return None  # num2words's languages each fail in their own way on what they do not cover
    return None if said == [word] else said


def _in_english(word: str, name: str) -> list[str] | None:
    """Decades, times of day and prices, which are not said as their numerals are."""
    if decade := re.fullmatch(r"((?:1\d|20)?\d0)'?[sS]", word):
        *first, last = _number(decade[1], name, may_be_year=True)
        return [*first, re.sub("y$", "ie", last) + "s"]
    if time := re.fullmatch(r"([0-2]?\d):([0-5]\d)", word):
        hour, minutes = map(int, time.groups())
        after = ["oh"] * (minutes < 10) + _say(minutes, name) if minutes else ["o'clock"]
        return [*_say(hour, name), *after]
    if price := re.fullmatch(r"([$£€][1-9][\d,]*)\.(\d\d)", word):
        return [*(spell_out(price[1], name) or ()), *(_say(int(price[2]), name) if int(price[2]) else ())]
    return None


def _number(numeral: str, name: str, may_be_year: bool) -> list[str]:
    digits = "".join(str(unicodedata.decimal(char, char)) for char in numeral.translate(_OTHER_MARKS))
    point, comma = ".," if name.partition("_")[0] in _DECIMAL_POINT else ",."
    if re.fullmatch(rf"[1-9]\d{{0,2}}(\{point}\d{{3}}){{2,}}|[1-9]\d{{0,2}},000", digits):
        point, comma = (comma, point) if point in digits else (point, comma)  # as in Mexico or Switzerland
    if re.fullmatch(rf"[1-9]\d{{0,2}}(\{comma}\d\d)*(\{comma}\d{{3}})+(\{point}\d+)?", digits):
        digits, may_be_year = digits.replace(comma, ""), False
    groups = re.split("[.,]", digits)
    if len(groups) == 2 and len(digits) <= LONGEST_NUMBER:
        return _decimal(*groups, name=name)
    if len(groups) > 1:
        return [word for group in groups for word in _number(group, name, False)]
    if digits.startswith("0") or len(digits) > LONGEST_NUMBER:
        return [word for digit in digits for word in _say(int(digit), name)]
    return _say(int(digits), name, "year" if may_be_year and 1100 <= int(digits) < 2100 else "cardinal")


def _decimal(whole: str, fraction: str, *, name: str) -> list[str]:
    """num2words drops the zeros that end a fraction. They are put back where it reads digit by digit."""
    said = _say(Decimal(f"{whole}.{fraction}"), name)
    if fraction.endswith("0"):
        longer, one = _say(Decimal(f"{whole}.{fraction}1"), name), _say(1, name)
        if longer[-2:] == [*_say(0, name), *one]:
            return longer[:-1]
    return said


def _say(number: int | Decimal, name: str, kind: str = "cardinal") -> list[str]:
    from num2words import num2words

    return re.findall(r"[^\s,-]+", num2words(number, lang=name, to=kind))
