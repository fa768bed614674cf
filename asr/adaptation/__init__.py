"""Speaker adaptation."""

STAGES: dict[str, str] = {}
