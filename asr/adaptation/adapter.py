"""What all the speaker adapters have in common."""

from typing import Literal

from pydantic import Field

from asr.system.stage import AdaptStage


class SpeakerAdapter(AdaptStage):
    scope: Literal["speaker", "utterance"] = Field(
        default="speaker", description="Learn from all of a speaker's speech, or from each utterance alone."
    )

    def per_utterance(self) -> bool:
        return self.scope == "utterance"
