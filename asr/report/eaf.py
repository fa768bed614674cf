"""One recording's results as an ELAN file. The user's own EAF is kept whole, and gains the new tiers."""

import mimetypes
import os
import re
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from asr.corpus.annotations.elan import linked_media, parse_eaf, time_origin
from asr.corpus.annotations.files import read_tiers
from asr.corpus.annotations.tiers import Tier
from asr.report.tiers import AudioResults, free_name

_TYPE = "asr"
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_ORDER = ("LICENSE", "HEADER", "TIME_ORDER", "TIER", "LINGUISTIC_TYPE")
"""The schema's, before all other elements."""
_SCHEMA = {
    "xmlns:xsi": "http://www.w3.org/2001/XMLSchema-instance",
    "xsi:noNamespaceSchemaLocation": "http://www.mpi.nl/tools/elan/EAFv3.0.xsd",
}


def as_eaf(results: AudioResults, folder: Path) -> str:
    tiers, own = results.tiers(), results.annotation
    taken = {tier.name for tier in tiers}
    if own and own.suffix.lower() == ".eaf":
        document = parse_eaf(own)[0]
        names = {
            name: free_name(name, taken) for t in document.iterfind("TIER") if (name := t.get("TIER_ID"))
        }
        for element in document.iterfind("TIER"):
            for key in element.attrib.keys() & {"TIER_ID", "PARENT_REF"}:
                element.set(key, names.get(element.attrib[key], element.attrib[key]))
    else:
        date = datetime.now(UTC).isoformat(timespec="seconds")
        document = Element("ANNOTATION_DOCUMENT", AUTHOR="", DATE=date, FORMAT="3.0", VERSION="3.0")
        originals = read_tiers(own, results.audio) if own else []
        tiers = [tier._replace(name=free_name(tier.name, taken)) for tier in originals] + tiers
    document.attrib = _SCHEMA | document.attrib
    _link(document, results.audio, own, folder)
    _add(document, tiers, time_origin(document, results.audio))
    document[:] = sorted(document, key=lambda e: _ORDER.index(e.tag) if e.tag in _ORDER else len(_ORDER))
    ElementTree.indent(document, "    ")
    text = ElementTree.tostring(document, encoding="unicode")
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{_NOT_XML.sub(" ", text)}\n'


def _child(parent: Element, tag: str, **attributes: str) -> Element:
    found = parent.find(tag)
    return SubElement(parent, tag, attributes) if found is None else found


def _link(document: Element, audio: Path | None, own: Path | None, folder: Path) -> None:
    """So that ELAN finds the media from `folder`."""
    header = _child(document, "HEADER", MEDIA_FILE="", TIME_UNITS="milliseconds")
    if audio and not linked_media(document):
        kind = "audio/x-wav" if audio.suffix.lower() == ".wav" else mimetypes.guess_type(audio.name)[0]
        header.insert(0, Element("MEDIA_DESCRIPTOR", MEDIA_URL=audio.as_uri(), MIME_TYPE=kind or "audio/*"))
    for link in header.iterfind("MEDIA_DESCRIPTOR"):
        relative = link.get("RELATIVE_MEDIA_URL")
        media = own.parent / relative if own and relative else None
        if audio and link.get("MEDIA_URL") == audio.as_uri():
            media = audio
        if media and media.absolute().drive == folder.absolute().drive:
            path = Path(os.path.relpath(media, folder)).as_posix()
            link.set("RELATIVE_MEDIA_URL", path if path.startswith("../") else f"./{path}")


def _add(document: Element, tiers: list[Tier], origin: float) -> None:
    """ELAN has no points, so a point becomes an annotation of a millisecond."""
    order = _child(document, "TIME_ORDER")
    ids = [e.get("TIME_SLOT_ID") or e.get("ANNOTATION_ID") or "" for e in document.iter()]
    numbers = count(1 + max((int(n) for key in ids for n in re.findall(r"\d{1,18}", key)), default=0))
    slots = list[tuple[int, str]]()
    for tier in tiers:
        element = SubElement(document, "TIER", LINGUISTIC_TYPE_REF=_TYPE, TIER_ID=tier.name)
        if tier.participant:
            element.set("PARTICIPANT", tier.participant)
        for entry in tier.entries:
            start, end = (max(0, round((time - origin) * 1000)) for time in entry[:2])
            slots += [(start, f"ts{next(numbers)}"), (max(end, start + 1), f"ts{next(numbers)}")]
            links = {"TIME_SLOT_REF1": slots[-2][1], "TIME_SLOT_REF2": slots[-1][1]}
            item = SubElement(SubElement(element, "ANNOTATION"), "ALIGNABLE_ANNOTATION", links)
            item.set("ANNOTATION_ID", f"a{next(numbers)}")
            SubElement(item, "ANNOTATION_VALUE").text = entry.text
    _merge(order, slots)
    for last in document.iterfind("HEADER/PROPERTY[@NAME='lastUsedAnnotationId']"):
        last.text = str(next(numbers))
    if document.find(f"LINGUISTIC_TYPE[@LINGUISTIC_TYPE_ID='{_TYPE}']") is None:
        SubElement(document, "LINGUISTIC_TYPE", LINGUISTIC_TYPE_ID=_TYPE, TIME_ALIGNABLE="true")


def _merge(order: Element, slots: list[tuple[int, str]]) -> None:
    """In order of time. A slot that has no time stays after the one before it."""
    timed, time = [], 0
    for slot in [*order, *(Element("TIME_SLOT", TIME_SLOT_ID=key, TIME_VALUE=str(t)) for t, key in slots)]:
        timed.append((time := int(slot.get("TIME_VALUE", time)), slot))
    order[:] = [slot for _, slot in sorted(timed, key=lambda pair: pair[0])]
