"""Discriminant projections."""

STAGES: dict[str, str] = {}
