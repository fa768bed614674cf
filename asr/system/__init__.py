"""The System value, its file, and the stage protocols and registry."""

STAGES = {
    "frontend.affine": "asr.system.affine:Affine",
    "frontend.join": "asr.system.streams:Join",
    "frontend.speaker_transform": "asr.system.affine:SpeakerTransform",
}
