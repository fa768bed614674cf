"""All that is read and checked before slow work, for one config or for many variants."""

from collections.abc import Sequence
from typing import NamedTuple

from asr.config.plan import check_plan
from asr.config.schema import Config
from asr.config.variants import Variant
from asr.errors import AsrError
from asr.experiment.audit import audit
from asr.experiment.bootstrap import with_long_cut
from asr.experiment.cross_validation import check_folds
from asr.experiment.inputs import Inputs, read_inputs
from asr.runtime.context import RunContext
from asr.runtime.digest import digest

ABLATION_REPEATS = 3


class Job(NamedTuple):
    config: Config
    inputs: Inputs
    warnings: list[str]

    def __repr__(self) -> str:
        return f"<Job: {self.inputs!r}, {len(self.warnings)} warnings>"


def prepare(config: Config, context: RunContext, *, cut: bool = True) -> Job:
    """Cutting long recordings takes training, so a mere check leaves them whole."""
    inputs = read_inputs(config, context, long_training=True)
    inputs = with_long_cut(config, inputs, context) if cut else inputs
    return Job(config, inputs, audit(inputs) + check_folds(config, inputs))


def prepare_variants(
    variants: Sequence[Variant], context: RunContext, *, cut: bool = True
) -> tuple[dict[str, Job], dict[str, str]]:
    """The variants that can run, and why the others cannot. Those with the same inputs read them once."""
    known: dict[str, Job] = {}
    ready, errors = {}, {}
    for variant in variants:
        if (config := variant.config) is None:
            errors[variant.name] = variant.error
            continue
        config = config.model_copy(update={"repeats": config.repeats or ABLATION_REPEATS})
        key = digest(
            config.model_dump(exclude={"frontend", "train", "adapt", "decode", "speakers", "seed", "repeats"})
        )
        try:
            _, inputs, warnings = known[key] = known.get(key) or prepare(config, context, cut=cut)
            check_plan(config, inputs.rate)
            if not (inputs.tests or inputs.dev or config.cross_validate):
                raise AsrError("there is nothing to score; give corpus.test or cross_validate")
            ready[variant.name] = Job(config, inputs, warnings)
        except AsrError as error:
            errors[variant.name] = str(error)
    return ready, errors
