"""The System value, its file, and the stage protocols and registry."""

STAGES: dict[str, str] = {}
