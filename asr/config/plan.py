"""Refusing a chain of stages that cannot work, from what each stage declares."""

from collections.abc import Sequence

from asr.config.schema import Config
from asr.corpus.utterance import Utterance
from asr.errors import AsrError
from asr.system.frames import FrameInfo
from asr.system.frontend import arrange, describe


def check_plan(config: Config, rate: int, train: Sequence[Utterance] | None) -> None:
    """`train` is None if the training set could not be read."""
    problems = _unmet_needs(config, train)
    try:
        audio, _, frame_stages = arrange(config.frontend)
        chain: Sequence[FrameInfo] = describe(rate, audio, frame_stages)
        for stage in config.train:
            chain = stage.describe(chain)
        for adapter in config.adapters:
            adapter.check(chain[-1])
        for stages in (config.frontend, config.train, config.adapters):
            for place, one in enumerate(stages):
                one.check_order(stages[:place])
    except AsrError as error:
        problems += error.problems
    if problems:
        raise AsrError(*problems)


def _unmet_needs(config: Config, train: Sequence[Utterance] | None) -> list[str]:
    problems, spec = [], config.corpus.train
    if not config.train or "model" in config.train[0].needs:
        problems.append("train: there is no model to start from; begin with monophone or whole_word")
    required = {stage.required_adapter() for stage in config.train}
    for adapter in {a.name: a for a in config.adapt if a.serves and a.name not in required}.values():
        problems.append(
            f"adapt: '{adapter.name}' needs `{adapter.serves}` under train; add that, or remove it"
        )
    stereo = spec.stereo_with or any(stage.frame_aligned for stage in spec.augment)
    for stage in (*config.frontend, *config.train, *config.adapters):
        if "stereo" in stage.needs and not stereo:
            problems.append(
                f"'{stage.name}' needs stereo pairs; give corpus.train an `augment`, such as"
                " [{noise: {source: pink}}], or `stereo_with`"
            )
        if "speakers" in stage.needs and train and len({u.speaker for u in train}) < 2:
            problems.append(
                f"'{stage.name}' needs several labelled training speakers; add utt2spk or remove it"
            )
    return problems
