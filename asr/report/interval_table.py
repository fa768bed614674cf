"""intervals.csv: a row for every aligned word and phone."""

from bisect import bisect_right
from collections.abc import Iterator

from asr.inference.results import Interval, Segment
from asr.language.lexicon import SILENCE
from asr.report.exports import csv_cell

HEADER = "file,speaker,utterance,level,label,start,end,duration,word,word_number,misfit,suspect\n"


def misfit_of(interval: Interval, part: Segment) -> float | None:
    """0 if its aligned states are the best ones, and 1 if they are no better than chance."""
    if (gaps := part.gaps) is None:
        return None
    first, stop = (round((time - part.start) / gaps.hop) for time in (interval.start, interval.end))
    frames = slice(max(first, 0), max(stop, first + 1, 0))
    return float(gaps.gap[frames].mean()) / gaps.chance if gaps.speech[frames].any() else None


def interval_rows(file: str, speaker: str, key: str, part: Segment) -> Iterator[str]:
    """Each word and then its phones. Pauses have no rows."""
    starts, phones = [word.start for word in part.words], [list[Interval]() for _ in part.words]
    for phone in part.phones:
        middle = (phone.start + phone.end) / 2
        place = bisect_right(starts, middle) - 1
        if phone.text != SILENCE and place >= 0 and middle < part.words[place].end:
            phones[place].append(phone)
    lead = ",".join(map(csv_cell, (file, speaker, key)))
    suspect = "TRUE" if part.fit and part.fit.suspect else "FALSE"
    for number, (word, own) in enumerate(zip(part.words, phones, strict=True), 1):
        for level, one in [("word", word), *(("phone", phone) for phone in own)]:
            misfit = misfit_of(one, part)
            yield (
                f"{lead},{level},{csv_cell(one.text)},{one.start:.4f},{one.end:.4f},"
                f"{one.end - one.start:.4f},"
                f"{csv_cell(word.text)},{number},{'' if misfit is None else f'{misfit:.3f}'},{suspect}\n"
            )
