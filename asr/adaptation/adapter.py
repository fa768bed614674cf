"""What all the speaker adapters have in common."""

from asr.system.options import Scope, scope_option
from asr.system.stage import AdaptStage


class SpeakerAdapter(AdaptStage):
    scope: Scope = scope_option("Learn from all of a speaker's speech, or from each utterance alone.")

    def per_utterance(self) -> bool:
        return self.scope == "utterance"
