"""Gaussian mixtures, HMM topology, state tying and sufficient statistics."""
