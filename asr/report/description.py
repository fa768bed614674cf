"""What `asr check` says of the data."""

import textwrap
from collections.abc import Iterator

from asr.experiment.description import Description
from asr.experiment.inputs import Inputs, SpeechSet
from asr.report.terminal import CAPTION_WIDTH

MOST_UNITS = 200


def describe(inputs: Inputs) -> Iterator[str]:
    """Lines on each set, and then on the units that are trained."""
    description = Description(inputs)
    for name, speech in [("train", inputs.train), ("dev", inputs.dev), *inputs.tests.items()]:
        if speech:
            yield f"{name}: {_sizes(speech)}"
            yield from (f"  {line}" for line in _text(description, name, speech))
            yield from (f"  {line}" for line in speech.text_changes.lines())
    units = description.units.most_common()
    if len(units) > MOST_UNITS:
        units = units[: MOST_UNITS // 2] + units[-MOST_UNITS // 2 :]
    cut = ", the commonest and the rarest" * (len(units) < len(description.units))
    yield f"units: {len(description.units)}, with their counts in the training transcripts{cut}"
    listing = ", ".join(f"{unit}\0{count}" for unit, count in units)  # NUL keeps a unit with its count
    for line in textwrap.wrap(listing, CAPTION_WIDTH, break_on_hyphens=False):
        yield "  " + line.replace("\0", " ")


def _sizes(speech: SpeechSet) -> str:
    utterances, copies = speech.utterances, ", ".join(stage.name for stage in speech.config.augment)
    speakers, minutes = {u.speaker for u in utterances} - {None}, sum(u.seconds for u in utterances) / 60
    sizes = f"{len(utterances)} utterances, {len(speakers)} named speakers, {minutes:.1f} minutes"
    return sizes + f"; copies by {copies}" * bool(copies)


def _text(description: Description, name: str, speech: SpeechSet) -> Iterator[str]:
    inputs, everything = description.inputs, [*speech.utterances, *speech.untranscribed]
    words = sum(len(u.words or ()) for u in everything)
    yield f"{words} words; empty transcripts: {sum(u.words == () for u in everything)}"
    if speech is inputs.train:
        return
    unknown, words = description.out_of_vocabulary(speech)
    if words and inputs.language.text.unit == "word":
        rate = f"{unknown / words:.1%}"
        fate = (
            "to be spelt from subword units" if description.is_open else f"so the WER has a floor of {rate}"
        )
        effect = f", {fate}" * bool(unknown)
        yield f"out-of-vocabulary (OOV) rate: {rate} ({unknown} of {words} words){effect}"
    yield f"overlap with training: {len(description.overlap[name])} utterances"
