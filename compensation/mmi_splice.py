"""MMI-SPLICE."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from pydantic import Field

from asr.acoustic.model import AcousticModel
from asr.acoustic.stats import Posteriors
from asr.search.alignment import Alignment
from asr.search.beam import Beam
from asr.search.graph import Graph
from asr.system.aligning import align
from asr.system.dataset import Dataset, Shard
from asr.system.frames import Batch
from asr.system.system import System
from asr.training.discriminative import DENOMINATOR, Contrast, denominator_graphs, path_posteriors
from compensation.discriminative import BiasTraining, signed


class MmiSplice(BiasTraining):
    """SPLICE's corrections trained by maximum mutual information (Droppo & Acero 2005); no stereo data."""

    name = "mmi_splice"
    objective_name = "frames of an utterance that the model gets right"

    acoustic_scale: float = Field(default=0.07, gt=0, le=1, description="Smaller lets more paths compete.")

    def criterion_and_inputs(
        self, system: System, data: Dataset
    ) -> tuple[Callable[..., tuple[float, int, Posteriors]], Sequence[Any]]:
        beam = replace(DENOMINATOR, lm_weight=1 / self.acoustic_scale)
        return partial(mutual_information, beam), (
            data.shards,
            align(system, data),
            denominator_graphs(system, data, beam),
        )


def mutual_information(
    beam: Beam, model: AcousticModel, batch: Batch, shard: Shard, reference: Alignment, graphs: list[Graph]
) -> tuple[float, int, Posteriors]:
    """The MMI criterion on one shard, in the form that `BiasTraining.criterion_and_inputs` describes.

    The gradient is the acoustic scale times the numerator minus the denominator posteriors. The value
    returned for plotting is not the MMI objective but the expected number of correct frames.
    """
    parts, starts, agreement = [], [], 0.0
    for (_, span), graph in zip(shard.spans(), graphs, strict=True):
        contrast = Contrast.of(reference.part(span), path_posteriors(graph, model, batch.part(span), beam)[0])
        parts.append(
            signed([contrast.numerator, contrast.denominator], [1 / beam.lm_weight, -1 / beam.lm_weight])
        )
        starts.append(batch.bounds[span.start])
        agreement += contrast.agreement
    return agreement, int(np.sum(reference.found)), Posteriors.join(parts, starts)
