"""How the list under a config's `frontend` becomes sources, spectrum stages and a chain of frame stages."""

from collections.abc import Sequence
from dataclasses import replace

from asr.errors import AsrError
from asr.system.frame_map import FrameMap
from asr.system.frames import FrameInfo
from asr.system.options import Stage
from asr.system.source import FeatureSource, SpectrumStage
from asr.system.streams import Join


def arrange(stages: Sequence[Stage]) -> tuple[list[FeatureSource], tuple[SpectrumStage, ...], list[FrameMap]]:
    """Split a config's front-end into its feature sources, spectrum stages and frame stages.

    The first source sets the clock and shows loudness, so those with a spectrum go ahead of the others.
    """
    sources = [stage for stage in stages if isinstance(stage, FeatureSource)]
    frames = [stage for stage in stages if isinstance(stage, FrameMap)]
    if not sources:
        raise AsrError("a front-end needs a stage that reads audio, such as mfcc; this has none")
    if early := [stage.name for stage in stages[: len(stages) - len(frames)] if isinstance(stage, FrameMap)]:
        raise AsrError(
            f"'{early[0]}' works on frames; move it after '{sources[-1].name}' and any stage on the spectrum"
        )
    if twice := [source.name for i, source in enumerate(sources) if source in sources[:i]]:
        raise AsrError(f"the front-end has '{twice[0]}' twice with the same options; list it once")
    sources.sort(key=lambda source: (source.reads_audio, source.wide, not source.spectral))
    return sources, tuple(stage for stage in stages if isinstance(stage, SpectrumStage)), frames


def describe_head(sources: Sequence[FeatureSource], rate: int) -> FrameInfo:
    """The first source's frames, before any other stream has joined them."""
    info, wide = sources[0].describe(rate), tuple(s.describe(rate).dim for s in sources[1:] if s.wide)
    return replace(info, wide=wide) if wide else info


def normalises(stage: FrameMap, info: FrameInfo) -> bool:
    return stage.describe(replace(info, normalised=False)).normalised


def frame_stages(stages: Sequence[Stage], rate: int) -> list[FrameMap]:
    """A config's frame stages, with the `Join` of its narrow streams.

    They join ahead of the first stage that normalises, or changes the width or kind of the frames. So stages
    before that, which compensate or filter cepstra, see the first source alone.
    """
    sources, _, frames = arrange(stages)
    if not (dim := sum(source.describe(rate).dim for source in sources[1:] if not source.wide)):
        return frames
    info, place = sources[0].describe(rate), 0
    for stage in frames:
        after = stage.describe(info)
        if normalises(stage, info) or (after.dim, after.kind) != (info.dim, info.kind):
            break
        info, place = after, place + 1
    return [*frames[:place], Join(wide=False, dim=dim), *frames[place:]]
