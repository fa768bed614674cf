"""Cutting long recordings: pauses, speaker changes and speaker clustering."""
