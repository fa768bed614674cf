"""Grapheme-to-phoneme conversion (G2P) with a joint-sequence model (Bisani and Ney 2008)."""
