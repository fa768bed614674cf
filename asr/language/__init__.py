"""Lexicons, n-gram models and grammars."""
