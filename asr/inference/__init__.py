"""Putting a trained model to work: transcribing, aligning and streaming."""
