"""A model's insides, as plain arrays and rows."""

from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from asr.acoustic.tying import LEAF, LEFT, N_POSITIONS, POSITION, POSITION_NAMES, RIGHT
from asr.arrays import Array
from asr.errors import AsrError, suggest
from asr.language.lexicon import SILENCE
from asr.system.affine import Affine
from asr.system.speaker_state import SpeakerState
from asr.system.system import System

_SLOTS = {LEFT: "left", RIGHT: "right", POSITION: "position"}


class Mixture(NamedTuple):
    """The G diagonal Gaussians of one tied state, in D dimensions."""

    weights: Array
    means: Array
    variances: Array
    """(G, D), like the means."""
    occupancies: Array
    """(G,) the training frames of each."""


class LinearMap(NamedTuple):
    """y = matrix @ x + offset, where x is a frame with `context` frames on each side, earliest first."""

    matrix: Array
    offset: Array
    context: int


@dataclass(frozen=True, eq=False, repr=False)
class Inspection:
    """Arrays are copies, so changing one leaves the model as it was."""

    system: System

    def __repr__(self) -> str:
        gmm = self.system.model.gmm
        return f"<Inspection of {len(self.phones)} phones, {gmm.n_pdfs} states, {len(gmm.weights)} Gaussians>"

    @property
    def phones(self) -> tuple[str, ...]:
        return self.system.model.tying.phones

    @property
    def hop_seconds(self) -> float:
        return self.system.frontend.info.hop_seconds

    @property
    def speaker_state(self) -> SpeakerState:
        """The warp and transforms that a personal model keeps. Any other model has none."""
        return deepcopy(self.system.frontend.speaker)

    @property
    def occupancies(self) -> Array:
        """(states,) the training frames of each tied state."""
        gmm = self.system.model.gmm
        return np.add.reduceat(gmm.counts, gmm.offsets[:-1])

    def states(self) -> list[dict[str, Any]]:
        """A row for each tied state, in order of its number."""
        model = self.system.model
        columns = {
            "state": np.arange(model.gmm.n_pdfs),
            "phone": np.array(self.phones)[model.tying.pdf_phone],
            "hmm_state": model.tying.pdf_state + 1,
            "gaussians": np.diff(model.gmm.offsets),
            "occupancy": self.occupancies,
            "self_loop": model.stay,
        }
        rows = zip(*(column.tolist() for column in columns.values()), strict=True)
        return [dict(zip(columns, row, strict=True)) for row in rows]

    def mixture(self, state: int) -> Mixture:
        """The Gaussians of the tied state with this number."""
        gmm = self.system.model.gmm
        if not 0 <= state < gmm.n_pdfs:
            raise AsrError(f"there is no state {state}; they are numbered from 0 to {gmm.n_pdfs - 1}")
        own = slice(gmm.offsets[state], gmm.offsets[state + 1])
        return Mixture(*(array[own].copy() for array in (gmm.weights, gmm.means, gmm.variances, gmm.counts)))

    def states_of(
        self, phone: str, left: str = SILENCE, right: str = SILENCE, position: str = "inside"
    ) -> list[int]:
        """The tied states of a triphone, in time order. `position` is that of the phone in its word."""
        if position not in POSITION_NAMES:
            raise AsrError(f"there is no position '{position}'; use one of {', '.join(POSITION_NAMES)}")
        mark = self._find(phone)[1]
        context = (
            self._find(left)[0],
            self._find(right)[0],
            POSITION_NAMES.index(position) + N_POSITIONS * mark,
        )
        rows = np.array([(root, *context) for root in self._roots(phone)])
        return self.system.model.tying.pdfs_in(rows).tolist()

    def tree(self, phone: str) -> str:
        """The decision tree of each of the phone's HMM states, as indented text."""
        tying, occupancies = self.system.model.tying, self.occupancies

        def lines(node: int, label: str, indent: str) -> Iterator[str]:
            slot, question, child = tying.nodes[node].tolist()
            if slot == LEAF:
                yield f"{indent}{label}: state {child}, {occupancies[child]:.0f} frames"
                return
            names = tying.position_names if slot == POSITION else self.phones
            members = [name for name, yes in zip(names, tying.questions[question], strict=False) if yes]
            yield f"{indent}{label}: {_SLOTS[slot]} in {{{' '.join(members)}}}?"
            yield from lines(child + 1, "yes", indent + "  ")
            yield from lines(child, "no", indent + "  ")

        roots = enumerate(self._roots(phone), 1)
        return "\n".join(line for number, root in roots for line in lines(root, f"{phone}.{number}", ""))

    @property
    def projections(self) -> list[LinearMap]:
        """The front-end's learnt linear maps, in the order in which they are applied."""
        return [
            LinearMap(
                step.params["matrix"][:, :-1].copy(), step.params["matrix"][:, -1].copy(), stage.context
            )
            for step in self.system.frontend.steps
            if isinstance(stage := step.stage, Affine)
        ]

    def _find(self, phone: str) -> tuple[int, int]:
        """The numbers of the phone and of its tone or length mark."""
        inventory = self.system.model.tying.inventory
        if phone not in inventory:
            raise AsrError(f"the model has no phone '{phone}'; {suggest(phone, self.phones)}")
        return inventory[phone]

    def _roots(self, phone: str) -> range:
        number = self._find(phone)[0]
        return range(*self.system.model.tying.roots[number : number + 2])
