"""The config's `speakers` section: who counts as one speaker, and what test speakers are adapted on."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from asr.segmentation.bic import CLUSTER_PENALTY
from asr.system.stage import Options

Grouping = Literal["labels", "clusters", "utterances"]


class SpeakerOptions(Options):
    train: Grouping = Field(
        default="labels",
        description="labels: the corpus's, with clusters for speech that has none. The others ignore labels.",
    )
    test: Grouping = Field(default="labels", description="The same, for the dev and test sets.")
    cluster_penalty: float = Field(
        default=CLUSTER_PENALTY, gt=0, le=1000, description="Higher finds fewer speakers."
    )
    enrol_seconds: Literal["all"] | Annotated[float, Field(ge=0)] | None = Field(
        default=None,
        description="Adapt on this much of the speech set aside. Left out: on the scored speech.",
    )
    enrol_share: float = Field(
        default=0.5,
        gt=0,
        lt=1,
        description="Of each speaker's utterances, set aside to enrol and not scored.",
    )
    supervised: bool = Field(
        default=False, description="Enrol with the transcripts, and not with hypotheses."
    )

    @model_validator(mode="after")
    def _never_the_scored_transcripts(self) -> Self:
        if self.supervised and self.enrol_seconds is None:
            raise ValueError(
                "supervised needs speech that is not scored; set enrol_seconds to a number or all"
            )
        return self
