"""fMLLR beneath a tandem classifier, so that it reads speaker-adapted features as it did in training."""

from dataclasses import fields, replace
from typing import ClassVar

import numpy as np

from asr.acoustic.gmm import Gmm
from asr.acoustic.model import AcousticModel
from asr.adaptation.fmllr import Fmllr, split_transform
from asr.arrays import Params
from asr.errors import AsrError
from asr.neural.network import TandemFeatures
from asr.system.adaptation_data import AdaptationData
from asr.system.dataset import Dataset
from asr.system.system import System

PART = "tandem"


def remembering_inner_model(system: System, inner: AcousticModel) -> System:
    """`inner` is the model of the classifier's input, which speakers' transforms are estimated against."""
    arrays = {field.name: getattr(inner.gmm, field.name) for field in fields(Gmm)}
    return replace(system, parts={**system.parts, PART: arrays | {"trees": inner.tying.nodes}})


def _beneath(system: System) -> System:
    """The system up to the classifier's input."""
    places = [i for i, step in enumerate(system.frontend.steps) if isinstance(step.stage, TandemFeatures)]
    if PART not in system.parts or not places:
        raise AsrError("adapt: 'tandem' needs `tandem: {adapted: true}` after sat under train; add that")
    arrays = dict(system.parts[PART])
    if not np.array_equal(arrays.pop("trees"), system.model.tying.nodes):
        raise AsrError(
            "tandem: a later stage grew new trees, which `adapted: true` cannot follow; move it earlier"
        )
    model = replace(system.model, gmm=Gmm(**arrays))
    return replace(system, frontend=system.frontend.first(places[0]), acoustic=model, first_pass=None)


class TandemFmllr(Fmllr):
    """fMLLR of the features that an adapted tandem classifier reads. It replaces any earlier `fmllr`."""

    name = "tandem"
    serves: ClassVar[str] = "tandem: {adapted: true}"

    def stand_in(self) -> Fmllr:
        return Fmllr(**self.model_dump())

    def fit(self, system: System, data: Dataset) -> Params:
        return super().fit(_beneath(system), data)

    def adapt(self, system: System, evidence: AdaptationData, params: Params) -> System:
        inner = _beneath(system)
        adapted = super().adapt(inner, evidence, params)
        if adapted is inner:
            return system
        above, _ = split_transform(system.frontend.steps[len(inner.frontend.steps) :], system.model.gmm.dim)
        return replace(system, frontend=replace(system.frontend, steps=(*adapted.frontend.steps, *above)))
