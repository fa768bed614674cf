"""Configs, the cache, the runner and ablations."""
