"""Features from the layers of a pretrained speech encoder. Only `networks` imports torch."""
