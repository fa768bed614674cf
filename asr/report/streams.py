"""Which stages act on which of a front-end's streams, for `asr check`."""

from asr.config.schema import Config
from asr.inference.live import can_stream
from asr.system.arrangement import arrange, describe_head, frame_stages, normalises
from asr.system.options import Step
from asr.system.stage import FrameStage
from asr.system.streams import Join


def describe_streams(config: Config, rate: int) -> list[str]:
    """A line for each source, if there are several."""
    sources, filters, _ = arrange(config.frontend)
    if len(sources) == 1:
        return []
    head, stages = describe_head(sources, rate), frame_stages(config.frontend, rate)
    joined = next((place for place, stage in enumerate(stages) if isinstance(stage, Join)), 0)
    later = [*config.train, *config.adapters]
    warps = ["vtln"] * any(stage.name == "vtln" for stage in later)
    lines = []
    for source in sources:
        info = source.describe(rate)
        if source.wide:
            acting = [
                s.name
                for s in stages
                if normalises(s, head) and getattr(type(s), "fit", None) is FrameStage.fit
            ]
            entry = next(stage.name for stage in config.train if "projection" in stage.place().makes)
        else:
            own = stages if source is sources[0] else stages[joined:]
            acting = [*(stage.name for stage in filters), *warps] * source.spectral
            acting += [stage.name for stage in own if not isinstance(stage, Join)]
            entry = config.train[0].name
        live = not source.wide and can_stream(Step(source, source.prepare(rate)), head)
        lines.append(
            f"stream {source.name}: {info.dim} columns every {1000 * info.hop_seconds:.3g} ms;"
            f" takes {', '.join(acting) or 'no other stage'}; enters at {entry};"
            f" {'can' if live else 'cannot'} run on live audio"
        )
    return lines
