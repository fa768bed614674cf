"""Frames a second of CPU time for training the hierarchical classifier: 195 inputs, the ARPAbet tree.

The labels are random, so every frame causes an update, which is the slowest case.
"""

import time
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

import asr.phones
from asr.phones.classifier import HierarchicalClassifier
from asr.phones.tree_file import read_tree

FRAMES = {"linear": 500_000, "random": 50_000, "rbf": 50_000}


def main() -> None:
    tree, random = read_tree(Path(asr.phones.__file__).with_name("arpabet.yaml")), np.random.default_rng(0)
    phones = np.delete(tree.names, tree.parents[1:])
    for kernel, frames in FRAMES.items():
        inputs, labels = random.standard_normal((frames, 195), np.float32), random.choice(phones, frames)
        classifier = HierarchicalClassifier(tree).set_params(kernel=kernel)
        classifier.fit(inputs[:10], labels[:10])  # loads the compiled loop
        start = time.process_time()
        classifier.fit(inputs, labels)
        print(f"{kernel}: {frames / (time.process_time() - start):,.0f} frames a second")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
