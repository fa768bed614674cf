"""Names for a projection's classes that can be read without the trees that made them."""

from collections import Counter

import numpy as np

from asr.arrays import Array
from asr.search.alignment import Alignment
from asr.system.aligning import align
from asr.system.dataset import Dataset
from asr.system.system import System
from frontends.projections.projection import ClassKind


def class_names(system: System, data: Dataset, kind: ClassKind) -> Array:
    """(P,) the name of each pdf's class.

    EY is a phone and EY.2 its second state. A tied state is named after its commonest triphone, as in
    K-EY+T.2, with the phone's position in the word if another tied state would have the same name.
    """
    tying = system.model.tying
    phones = [tying.phones[phone] for phone in tying.pdf_phone.tolist()]
    if kind == "phones":
        return np.array(phones)
    states = (tying.pdf_state + 1).tolist()
    names = [f"{phone}.{state}" for phone, state in zip(phones, states, strict=True)]
    if kind == "monophone_states" or not tying.uses_context:
        return np.array(names)

    def count(alignment: Alignment) -> Counter[tuple[int, ...]]:
        pdfs, contexts = alignment.pdf[alignment.pdf >= 0], alignment.contexts(tying, tying.cross_word)
        rows = np.column_stack([pdfs, contexts[:, 1:]])[alignment.leaves[alignment.pdf >= 0]]
        return Counter(map(tuple, rows.tolist()))

    commonest: dict[int, list[int]] = {}
    for (pdf, *context), _ in data.sum(count, align(system, data)).most_common():
        commonest.setdefault(pdf, context)
    split = np.bincount(tying.pdf_root)[tying.pdf_root] > 1
    for pdf, (left, right, _) in commonest.items():
        if split[pdf]:
            names[pdf] = f"{tying.phones[left]}-{phones[pdf]}+{tying.phones[right]}.{states[pdf]}"
    uses = Counter(names)
    for pdf, (_, _, position) in commonest.items():
        if uses[names[pdf]] > 1:
            names[pdf] += f" {tying.position_names[position]}"
    return np.array(names)
