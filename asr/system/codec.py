"""The names under which a system's parts are stored, in model files and in the cache.

These names are the file format. To rename a class or an attribute, keep its name here and change only what
it stands for, as in `Record(Frontend, "audio=source")`.
"""

import json
from typing import Any

from asr.acoustic.gmm import Gmm
from asr.acoustic.model import AcousticModel
from asr.acoustic.tying import Tying
from asr.language.lexicon import Lexicon, Pronunciation
from asr.language.pipeline import TextPipeline
from asr.language.subwords import Subwords
from asr.language.text_rules import TextRules
from asr.language.word_graph import WordGraph
from asr.runtime.archive import Codec, Inline, Record
from asr.system.frontend import Frontend
from asr.system.notes import Curve, Heatmap, Plot, Series, Table
from asr.system.options import Stage, Step
from asr.system.projection_record import PhonePairs, ProjectionRecord
from asr.system.registry import stage_class
from asr.system.speaker_state import SpeakerState
from asr.system.system import DecodeOptions, System


def _write_stage(stage: Stage) -> str:
    return json.dumps([stage.slot, stage.name, stage.model_dump(mode="json")])


def _read_stage(body: Any) -> Stage:
    slot, name, options = body
    cls = stage_class(slot, name)
    return cls.model_validate({**cls.formerly, **options})


def _read_lexicon(rows: Any) -> Lexicon:
    return Lexicon(tuple(Pronunciation(word, tuple(phones), *rest) for word, phones, *rest in rows))


CODEC: Codec = {
    "System": Record(
        System,
        "frontend lexicon text acoustic first_pass lm decode adapters parts fine_boundaries"
        " speakers calibration unaligned notes projection",
    ),
    "Frontend": Record(Frontend, "rate audio=source filters steps speaker streams"),
    "Step": Record(Step, "stage params"),
    "SpeakerState": Record(SpeakerState, "warp transforms"),
    "TextPipeline": Record(TextPipeline, "spelling unit folding rules g2p"),
    "TextRules": Record(
        TextRules, "language keep drop replace replace_characters notes speaker_labels case marks sounds"
    ),
    "AcousticModel": Record(AcousticModel, "tying gmm stay"),
    "Tying": Record(Tying, "phones roots nodes questions cross_word marks"),
    "Gmm": Record(Gmm, "offsets weights means variances counts"),
    "WordGraph": Record(
        WordGraph,
        "words offsets word target logp backoff backoff_logp final starts pruned subwords new_word_logp",
    ),
    "Subwords": Record(Subwords, "letters phones offsets unit target logp"),
    "stage": Inline(Stage, _write_stage, _read_stage),
    "decode": Inline(DecodeOptions, DecodeOptions.model_dump_json, DecodeOptions.model_validate),
    "lexicon": Inline(Lexicon, lambda lexicon: lexicon.as_json, _read_lexicon),
    # Only the cache holds these.
    **{
        cls.__name__: Record(cls, " ".join(cls.__dataclass_fields__))
        for cls in (Table, Series, Plot, Heatmap, Curve, ProjectionRecord, PhonePairs)
    },
}
