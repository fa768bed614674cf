"""Bringing the JSON of an older model file up to the current format, before anything is built from it."""

from typing import Any


def migrate(system: dict[str, Any], version: int) -> None:
    """Change the members of the stored System in place. Format 1 differs from 2 only in stages' options."""
    if version < 3:
        _from_format_2(system)


def _from_format_2(system: dict[str, Any]) -> None:
    frontend = system["frontend"]["Frontend"]
    warp = frontend.pop("warp")
    frontend["speaker"] = {"SpeakerState": {"warp": None if warp == 1 else warp}}
    # Its one first-pass model was given up as soon as the speaker had a warp or a transform.
    system["first_pass"] = {"mapping": {"plain": system["first_pass"]} if system["first_pass"] else {}}
    del system["voices"]
    rows, graphemic = system["lexicon"]["lexicon"]
    system["lexicon"] = {"lexicon": rows}
    phones = any(place is not None for *_, place in rows)
    text = {"spelling": "letters" if graphemic else "lexicon", "unit": "phone" if phones else "word"}
    system["text"] = {"TextPipeline": text | {"rules": None}}
