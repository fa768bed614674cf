"""The hierarchical phone classifier."""
