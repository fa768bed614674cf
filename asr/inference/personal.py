"""A personal model: a trained one, adapted for good to one speaker."""

from collections.abc import Sequence
from dataclasses import replace

from asr.adaptation.enrolment import enrol
from asr.adaptation.fmllr import Fmllr
from asr.adaptation.map import Map
from asr.adaptation.mllr import Maplr
from asr.corpus.survey import refuse_long, survey
from asr.corpus.utterance import Utterance
from asr.errors import AsrError, suggest
from asr.runtime.context import open_context
from asr.runtime.digest import digest
from asr.runtime.pool import Threads
from asr.segmentation.conditioning import levelled
from asr.segmentation.recordings import Recordings
from asr.system.dataset import Dataset
from asr.system.options import Step
from asr.system.recogniser import Recogniser
from asr.system.speech import Speaker, Speech
from asr.system.stage import AdaptStage
from asr.system.system import System

LONGEST_ENROLMENT = 3 * 3600.0
"""Seconds. All of it is held in memory at once."""


def one_speaker(utterances: Sequence[Utterance], name: str | None = None) -> Speaker:
    """The named speaker's speech, or all of it if there is only one. Unlabelled speech is one speaker's."""
    names = sorted({u.speaker for u in utterances if u.speaker is not None})
    if name is not None and name not in names:
        raise AsrError(f"the corpus has no speaker '{name}'; {suggest(name, names)}")
    if name is None and len(names) > 1:
        raise AsrError(f"the corpus has {len(names)} speakers; choose one, as in --speaker {names[0]}")
    usable, skipped = survey([u for u in utterances if name in (None, u.speaker)])
    if skipped:
        raise AsrError(*(f"{s.id}: {s.reason}" for s in skipped))
    refuse_long(usable)
    speaker = Speaker(name or "".join(names), tuple(usable))
    if speaker.seconds > LONGEST_ENROLMENT:
        raise AsrError(
            f"a personal model takes at most {LONGEST_ENROLMENT / 3600:g} hours of speech; give less"
        )
    return speaker


def personalise(system: System, speaker: Speaker) -> System:
    """With the model's own adapters and fMLLR, then MAPLR, and then MAP if all the speech has transcripts."""
    ready = levelled(speaker.utterances, Recordings(system.frontend), Threads())
    own, speech = {step.stage.name for step in system.adapters}, Speech(Speaker(speaker.name, tuple(ready)))
    normaliser = system.text.normaliser(system.lexicon)
    transcripts = dict(enumerate(u.words and normaliser.spoken(u.words) for u in speaker.utterances))
    normaliser.changes.log("transcripts")
    further: list[AdaptStage] = [Fmllr(), Maplr(), *([] if None in transcripts.values() else [Map()])]
    with open_context(1) as context:
        nothing = Dataset((), context)  # these adapters are fitted from the model alone
        steps = [Step(stage, stage.fit(system, nothing)) for stage in further if stage.name not in own]
        recogniser = Recogniser.of(replace(system, adapters=(*system.adapters, *steps)))
        personal = enrol(recogniser, speech, dict(transcripts))
    if speech.unreadable:
        raise AsrError(*speech.unreadable.values())
    if digest(personal.frontend.speaker.transforms) == digest(system.frontend.speaker.transforms):
        raise AsrError("there is too little speech to learn from; give more, with words that the model knows")
    return personal.settled()
