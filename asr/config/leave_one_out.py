"""The variants of a config that each lack one of its stages."""

from collections.abc import Sequence

from asr.config.layers import Changes, stage_path
from asr.config.plan import misplaced
from asr.config.schema import Config
from asr.errors import AsrError, suggest
from asr.system.arrangement import arrange
from asr.system.registry import stage_class
from asr.system.stage import FeatureSource, Stage


def refuse_places(keys: Sequence[str]) -> None:
    for key in keys:
        if (path := stage_path(key)) and path[-1].isdecimal():
            raise AsrError(
                f"{key}: leave_one_out moves the stages, so pick this one by its name, not its place"
            )


def without_each(config: Config, changes: Changes, wanted: bool | Sequence[str]) -> dict[str, Changes]:
    """The first feature source, the one that makes the first model, and required adapters always stay."""
    adapters = [stage.name for stage in config.adapt]
    required = {name for stage in config.train if adapters.count(name := stage.place().adapter) == 1}
    lists: dict[str, Sequence[Stage]] = {
        "corpus.train.augment": config.corpus.train.augment,
        "frontend": config.frontend,
        "train": config.train,
        "adapt": config.adapt,
    }
    first = arrange(config.frontend)[0][0]
    removable = [
        (key, place, {stage.name, key.rpartition(".")[2]})
        for key, stages in lists.items()
        for place, stage in enumerate(stages)
        if stage is not first and (key, place) != ("train", 0)
        if not (key == "adapt" and stage.name in required)
    ]
    known = {name for _, _, names in removable for name in names}
    for name in (wanted := sorted(known) if isinstance(wanted, bool) else wanted):
        if name not in known:
            raise AsrError(f"ablate.leave_one_out: there is no '{name}' to leave out; {suggest(name, known)}")
    stage_names, found = [lists[key][place].name for key, place, _ in removable], {}
    # All is spelt out, since naming `train` would otherwise drop the rest of the default recipe.
    others = {key: value for key, value in changes.items() if ".".join(stage_path(key)[:-1]) not in lists}
    if decode := config.decode.model_dump(exclude_defaults=True):
        others["decode"] = decode
    for (key, place, names), name in zip(removable, stage_names, strict=True):
        if names & set(wanted):
            label = name if stage_names.count(name) == 1 else f"{name} ({key}.{place})"
            shorter = [stage for i, stage in enumerate(lists[key]) if i != place]
            spelt = {slot: list(stages) for slot, stages in lists.items() if stages}
            if key == "train" and config.adapt:
                stranded = [stage for stage, _ in misplaced([*shorter, *config.adapt])]
                spelt["adapt"] = [_stand_in(stage) if stage in stranded else stage for stage in config.adapt]
            if key == "train" and not any("projection" in stage.place().makes for stage in shorter):
                spelt["frontend"] = [
                    s for s in config.frontend if not (isinstance(s, FeatureSource) and s.wide)
                ]
            found[f"without {label}"] = others | spelt | {key: shorter}
    return found


def _stand_in(stage: Stage) -> Stage:
    other = stage.place().otherwise
    return stage_class(stage.slot, other)(**stage.model_dump()) if other else stage
