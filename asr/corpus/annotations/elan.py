"""ELAN's EAF files. pympi is not used here: it refuses a file that does not name its schema."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from asr.corpus.annotations.tiers import Entry, Tier, file_bytes, filled
from asr.errors import AsrError, at

Span = tuple[float, float]


def parse_eaf(path: Path) -> tuple[Element, dict[Element, int]]:
    """The document, and the line of each element."""
    parser, builder, lines = expat.ParserCreate(), TreeBuilder(), dict[Element, int]()

    def start(tag: str, attributes: dict[str, str]) -> None:
        lines[builder.start(tag, attributes)] = parser.CurrentLineNumber

    parser.StartElementHandler, parser.EndElementHandler = start, builder.end
    parser.CharacterDataHandler = builder.data
    try:
        parser.Parse(file_bytes(path), True)
    except (expat.ExpatError, ValueError, LookupError) as error:  # the last two: an unknown encoding
        problem = f"this is not well-formed XML ({error}); save it again from ELAN, or copy it again"
        raise AsrError(at(path, parser.CurrentLineNumber, problem)) from None
    if (document := builder.close()).tag != "ANNOTATION_DOCUMENT":
        raise AsrError(at(path, 1, "this is not an ELAN document; save it from ELAN as .eaf"))
    return document, lines


def linked_media(document: Element) -> dict[str, float]:
    """The name of each linked file, the master first, with the second in it at which ELAN's clock starts."""
    media = {}
    for link in document.iterfind("HEADER/MEDIA_DESCRIPTOR"):
        url, origin = link.get("RELATIVE_MEDIA_URL") or link.get("MEDIA_URL", ""), link.get("TIME_ORIGIN", "")
        name = unquote(url).replace("\\", "/").rpartition("/")[2]
        media[name] = int(origin) / 1000 if origin.removeprefix("-").isdecimal() else 0.0
    return media


def time_origin(document: Element, audio: Path | None) -> float:
    media = linked_media(document)
    return media.get(audio.name if audio else "", next(iter(media.values()), 0.0))


def read_eaf(path: Path, audio: Path | None = None) -> list[Tier]:
    """Every tier, on the clock of `audio`. Annotations with no times of their own share their parent's."""
    document, lines = parse_eaf(path)
    origin, tiers = time_origin(document, audio), []
    try:
        spans = _spans(document)
    except (KeyError, ValueError) as error:
        problem = f"a time or a reference is damaged ({error}); save it again from ELAN"
        raise AsrError(at(path, None, problem)) from None
    for tier in document.iterfind("TIER"):
        entries = []
        for item in tier.iterfind("ANNOTATION/*"):
            text = item.findtext("ANNOTATION_VALUE", "")
            if (span := spans.get(item.get("ANNOTATION_ID", ""))) and span[0] <= span[1]:
                entries.append(Entry(span[0] / 1000 + origin, span[1] / 1000 + origin, text, lines[item]))
            elif text.strip():
                raise AsrError(at(path, lines[item], "this annotation has no valid times; align it in ELAN"))
        name, *facts = (
            tier.get(key, "") for key in ("TIER_ID", "PARTICIPANT", "PARENT_REF", "LINGUISTIC_TYPE_REF")
        )
        tiers.append(Tier(name, filled(entries), False, *facts))
    return tiers


def _spans(document: Element) -> dict[str, Span]:
    """Milliseconds, by annotation id."""
    slots = document.iterfind("TIME_ORDER/TIME_SLOT[@TIME_VALUE]")
    times = {slot.attrib["TIME_SLOT_ID"]: float(int(slot.attrib["TIME_VALUE"])) for slot in slots}
    spans: dict[str, Span] = {}
    tiers = document.findall("TIER")
    known = -1
    while known < (known := len(spans)):  # a tier may come before the one that it depends on
        for tier in tiers:
            waiting = [a for a in tier.iterfind("ANNOTATION/*") if a.attrib["ANNOTATION_ID"] not in spans]
            spans.update(_aligned([a for a in waiting if a.tag == "ALIGNABLE_ANNOTATION"], times))
            spans.update(dict(_referring([a for a in waiting if a.tag == "REF_ANNOTATION"], spans)))
    return spans


def _aligned(items: list[Element], times: dict[str, float]) -> Iterator[tuple[str, Span]]:
    """Slots with no time are spread evenly between those that have one, as ELAN shows them."""
    pairs = [(item.attrib["TIME_SLOT_REF1"], item.attrib["TIME_SLOT_REF2"]) for item in items]
    following = dict(pairs)
    for first in [slot for slot in following if slot in times]:
        chain = [following.pop(first)]
        while chain[-1] not in times and chain[-1] in following:
            chain.append(following.pop(chain[-1]))
        if chain[-1] in times:
            step = (times[chain[-1]] - times[first]) / len(chain)
            times.update({slot: times[first] + step * place for place, slot in enumerate(chain[:-1], 1)})
    for item, (start, end) in zip(items, pairs, strict=True):
        if start in times and end in times:
            yield item.attrib["ANNOTATION_ID"], (times[start], times[end])


def _referring(items: list[Element], spans: dict[str, Span]) -> Iterator[tuple[str, Span]]:
    children = defaultdict(list)
    for item in items:
        children[item.attrib["ANNOTATION_REF"]].append(item)
    for parent in children.keys() & spans.keys():
        ids = [item.attrib["ANNOTATION_ID"] for item in children[parent]]
        after = {i.get("PREVIOUS_ANNOTATION", ""): i.attrib["ANNOTATION_ID"] for i in children[parent]}
        linked = [""]
        while linked[-1] in after:
            linked.append(after.pop(linked[-1]))
        start, end = spans[parent]
        edges = [start + (end - start) * place / len(ids) for place in range(len(ids) + 1)]
        for place, key in enumerate(linked[1:] if len(linked) > len(ids) else ids):
            yield key, (edges[place], edges[place + 1])
