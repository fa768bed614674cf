"""The name under which release 0.2.0 documents `asr.segmentation.bic.segment`."""

from asr.segmentation.bic import segment

__all__ = ["segment"]
