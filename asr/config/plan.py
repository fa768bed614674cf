"""Refusing a chain of stages that cannot work, from what each stage declares."""

from collections.abc import Iterator, Sequence
from itertools import accumulate

from asr.config.schema import Config
from asr.errors import AsrError
from asr.system.arrangement import arrange, describe_head, frame_stages
from asr.system.frames import FrameInfo
from asr.system.stage import NEEDS_MODEL, FrameStage, Stage


def check_plan(config: Config, rate: int) -> None:
    """Raises one AsrError that lists every stage that is out of place."""
    spec, slots = config.corpus.train, (config.frontend, config.train, config.adapters)
    stereo = spec.stereo_with or any(stage.frame_aligned for stage in spec.augment)
    chain = [stage for stages in slots for stage in stages]
    problems = [problem for _, problem in misplaced(chain, ["stereo"] if stereo else [])]
    try:
        _check_features(config, rate)
        for stages in slots:
            for place, stage in enumerate(stages):
                stage.check_order(stages[:place])
    except AsrError as error:
        problems += error.problems
    if problems := [*problems, *([] if config.train else NEEDS_MODEL.values())]:
        raise AsrError(*dict.fromkeys(problems))


def misplaced(chain: Sequence[Stage], given: Sequence[str] = ()) -> Iterator[tuple[Stage, str]]:
    """Each stage that cannot stand where it does, and why. `given` are the facts that hold at the start."""
    facts = dict.fromkeys(given, "")
    for stage in chain:
        place = stage.place()
        yield from ((stage, why) for fact, why in place.needs.items() if fact not in facts)
        yield from ((stage, why.format(stage=facts[f])) for f, why in place.refuses.items() if f in facts)
        facts = dict.fromkeys(place.makes, stage.name) | {
            f: by for f, by in facts.items() if f not in place.undoes
        }


def _check_features(config: Config, rate: int) -> None:
    """Pass a description of the frames along the chain, so that each stage can refuse its input."""
    sources, _, stages = arrange(config.frontend)
    if learnt := [stage.name for stage in stages if not isinstance(stage, FrameStage)]:
        raise AsrError(f"'{learnt[0]}' is added by other stages; put one such as 'lda' or 'sat' under train")
    if sources[0].wide:
        raise AsrError(
            f"'{sources[0].name}' is too wide to train on from a flat start; list mfcc beside it in frontend"
        )
    head, stages = describe_head(sources, rate), frame_stages(config.frontend, rate)
    chain: Sequence[FrameInfo] = list(accumulate(stages, lambda info, s: s.describe(info), initial=head))
    for stage in config.train:
        chain = stage.describe(chain)
    if chain[-1].wide:
        raise AsrError(
            f"'{sources[-1].name}' enters the model at the first projection, and there is none;"
            " add one such as 'lda' to train"
        )
    for adapter in config.adapters:
        adapter.check(chain[-1])
