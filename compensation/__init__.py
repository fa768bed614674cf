"""Noise simulation and compensation."""

STAGES: dict[str, str] = {}
