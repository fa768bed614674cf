"""YAML configs: layering, overrides, validation and the variants of an ablation."""
