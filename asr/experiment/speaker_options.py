"""The config's `speakers` section: what test speakers are adapted on."""

from asr.system.stage import Options


class SpeakerOptions(Options):
    pass
