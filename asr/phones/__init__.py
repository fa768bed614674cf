"""The hierarchical phone classifier."""

STAGES: dict[str, str] = {}
