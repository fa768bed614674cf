"""Utterances, audio, and the readers of corpus layouts."""
