"""The System value, its file, and the stage protocols and registry."""

STAGES = {"frontend.affine": "asr.system.affine:Affine"}
