"""The documented name of `asr.segmentation.bic.segment`."""

from asr.segmentation.bic import segment

__all__ = ["segment"]
