"""The hierarchical classifier's options, as a config gives them."""

from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from pydantic import Field

from asr.phones.hierarchy import Tree
from asr.system.stage import Options

if TYPE_CHECKING:
    from asr.phones.classifier import HierarchicalClassifier


class ClassifierOptions(Options):
    tree: Literal["arpabet", "timit", "clustered"] | Path | None = Field(
        default=None,
        union_mode="left_to_right",
        description="The phone tree, or its YAML file. Left out: a bundled one that fits, or else clustered.",
    )
    training: Literal["online", "averaged", "batch"] = Field(
        default="batch",
        description="Keep the last hypothesis, or the mean; batch also trains against the worst label.",
    )
    kernel: Literal["linear", "rbf", "random"] = Field(
        default="linear",
        description="rbf is Gaussian, with a bounded support set; random approximates it by random features.",
    )
    components: int = Field(default=1000, ge=1, le=10_000, description="Supports, or random features.")
    width: float = Field(
        default=0.7, ge=0.01, le=100, description="Of the kernel, in median distances between inputs."
    )
    cap: float | None = Field(default=None, gt=0, description="Bounds each step, against noisy labels.")

    def classifier_for(self, tree: Tree, **more: Any) -> "HierarchicalClassifier":
        from asr.phones.classifier import HierarchicalClassifier

        own = self.model_dump(include=set(ClassifierOptions.model_fields) - {"tree"})
        return HierarchicalClassifier(tree, **own, **more)
