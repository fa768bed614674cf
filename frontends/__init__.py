"""Front-end stages: cepstra, normalisation and context."""

STAGES: dict[str, str] = {}
