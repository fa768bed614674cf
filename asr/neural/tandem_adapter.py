"""fMLLR applied before a tandem classifier, so that it reads speaker-adapted features as in training."""

from dataclasses import fields, replace

import numpy as np

from asr.acoustic.gmm import Gmm
from asr.acoustic.model import AcousticModel
from asr.adaptation.fmllr import Fmllr
from asr.arrays import Params
from asr.errors import AsrError
from asr.neural.network import TandemFeatures
from asr.system.adaptation_data import AdaptationData
from asr.system.affine import SpeakerTransform
from asr.system.dataset import Dataset
from asr.system.stage import Place
from asr.system.system import System

PART = "tandem"


def with_inner_model(system: System, inner: AcousticModel) -> System:
    """Store `inner`, the model of the classifier's input, which fMLLR transforms are estimated against."""
    arrays = {field.name: getattr(inner.gmm, field.name) for field in fields(Gmm)}
    return replace(system, parts={**system.parts, PART: arrays | {"trees": inner.tying.nodes}})


def _inner_system(system: System) -> System:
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
    return replace(system, frontend=system.frontend.first(places[0]), acoustic=model, first_pass={})


class TandemFmllr(Fmllr):
    """fMLLR of the features that an adapted tandem classifier reads. It replaces any earlier `fmllr`."""

    name = "tandem"

    def place(self) -> Place:
        needs = "adapt: 'tandem' needs `tandem: {adapted: true}` under train; add that, or remove it"
        return Place(needs={"adapted tandem": needs}, makes=("adapted",), otherwise="fmllr")

    def fit(self, system: System, data: Dataset) -> Params:
        return super().fit(_inner_system(system), data)

    def check_params(self, system: System, params: Params) -> None:
        super().check_params(_inner_system(system), params)

    def adapt(self, system: System, data: AdaptationData, params: Params) -> System:
        inner = _inner_system(system)
        below, above = (
            super().adapt(inner, data, params).frontend,
            system.frontend.steps[len(inner.frontend.steps) :],
        )
        # A transform of the classifier's output was estimated for its old input.
        stale = {step.stage.label for step in above if isinstance(step.stage, SpeakerTransform)}
        kept = {label: matrix for label, matrix in below.speaker.transforms.items() if label not in stale}
        speaker = replace(below.speaker, transforms=kept)
        return replace(system, frontend=replace(below, steps=below.steps + above, speaker=speaker))
