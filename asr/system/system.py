"""A whole recogniser as one immutable value."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from pydantic import Field

from asr.acoustic.gmm import Gmm
from asr.acoustic.model import AcousticModel
from asr.arrays import Array, Params
from asr.errors import AsrError
from asr.language.lexicon import Lexicon
from asr.language.pipeline import TextPipeline
from asr.language.word_graph import WordGraph
from asr.runtime.display import Summarised, Summary
from asr.search.beam import Beam
from asr.system.frontend import Frontend
from asr.system.notes import Note
from asr.system.options import Options, Step
from asr.system.projection_record import ProjectionRecord
from asr.system.speaker_state import Level, SpeakerState

UNTUNED_LM_WEIGHT = 16.0
WIDEST_BEAM, LANGUAGE_BEAM, BEAM_PER_DIMENSION = 11.0, 5.5, 2.0
"""A default beam has room for language weights, and for acoustics, which the LM weight scales down."""


class DecodeOptions(Options):
    beam: float | None = Field(
        default=None,
        gt=0,
        le=1000,
        description="Pruning width, in log language-model units. Left out, it follows the LM weight.",
    )
    max_active: int = Field(default=2000, ge=10, le=1_000_000, description="Most states kept at a frame.")
    lattice_beam: float = Field(
        default=6.0, gt=0, le=1000, description="Paths this near the best are kept in lattices."
    )
    lm_weight: float | None = Field(default=None, gt=0, le=1000, description="Left out, it is tuned.")
    word_penalty: float | None = Field(
        default=None,
        ge=-100,
        le=100,
        description="Subtracted for each word, in the beam's units. Left out, it is tuned.",
    )
    mbr: bool = Field(
        default=False, description="Give the words with the fewest expected errors, not the best path."
    )
    reject: bool = Field(
        default=True, description="Give no words for noise, or for speech that is outside a grammar."
    )
    early_effort: float = Field(
        default=0.3, gt=0, le=1, description="Share of max_active for passes that only feed an adapter."
    )
    lattice_passes: int = Field(
        default=0,
        ge=0,
        description="How many of the last passes search only the lattice of the pass before them.",
    )

    def search(self, lattice: bool = False, early: bool = False) -> Beam:
        """The beam widens, at most twofold, while fewer than a fifth of max_active states are in it."""
        weights = self.lm_weight or UNTUNED_LM_WEIGHT, self.word_penalty or 0.0
        active = max(round(self.max_active * (self.early_effort if early else 1)), 10)
        kept = self.lattice_beam if lattice else 0.0
        return Beam(*weights, self.beam or WIDEST_BEAM, active, kept, min_active=active // 5)


@dataclass(frozen=True, eq=False, repr=False)
class System(Summarised):
    frontend: Frontend
    lexicon: Lexicon
    text: TextPipeline = field(default_factory=TextPipeline)
    acoustic: AcousticModel | None = None
    first_pass: Mapping[Level, Gmm] = field(default_factory=dict)
    """Gaussians for speech that is less normalised than the training speech was, on the model's own pdfs."""
    lm: WordGraph | None = None
    """Attached after training, so that a new language model costs no retraining."""
    decode: DecodeOptions = field(default_factory=DecodeOptions)
    adapters: tuple[Step[Any], ...] = ()
    """Each with an `AdaptStage`."""
    parts: Mapping[str, Params] = field(default_factory=dict)
    """Arrays that training stages own, by stage name."""
    fine_boundaries: bool = False
    """Whether alignment refines its times. Models stored by 0.1 and 0.2 keep theirs, on the frame grid."""
    calibration: Array | None = None
    """Of confidences, fitted to held-out speech. None stands for the built-in coefficients."""
    speakers: Mapping[str, SpeakerState] = field(default_factory=dict)
    """The training speakers, by `Speaker.key`. This and the rest are not kept in the model file."""
    unaligned: tuple[str, ...] = ()
    """The ids of the training utterances that had no path in the last alignment."""
    notes: tuple[Note, ...] = ()
    """Diagnostics for the report."""
    projection: ProjectionRecord | None = None
    """What its last projection found, for the report."""

    def __post_init__(self) -> None:
        for gmm in (self.acoustic and self.acoustic.gmm, *self.first_pass.values()):
            if gmm and (gmm.dim, gmm.n_pdfs) != (self.frontend.info.dim, self.model.gmm.n_pdfs):
                raise ValueError("the acoustic model does not fit the front-end")

    def _summary(self) -> Summary:
        frontend, lexicon = self.frontend, self.lexicon
        parts = {"front-end": f"{frontend.info.dim} dimensions from audio at {frontend.rate} Hz"}
        if self.acoustic:
            gmm = self.acoustic.gmm
            parts["acoustic model"] = f"{gmm.n_pdfs:,} states, {len(gmm.weights):,} Gaussians"
        parts["lexicon"] = f"{len(lexicon.pronunciations):,} pronunciations, {len(lexicon.phones)} phones"
        parts["language model"] = f"{len(self.lm.words):,} words" if self.lm else "none"
        parts["adapters"] = ", ".join(step.stage.name for step in self.adapters) or "none"
        return Summary("GMM/HMM system", [("part", "size"), *parts.items()])

    @property
    def model(self) -> AcousticModel:
        if self.acoustic is None:
            raise AsrError("there is no acoustic model yet; begin 'train' with monophone or whole_word")
        return self.acoustic

    @property
    def whole_lm(self) -> WordGraph | None:
        """The language model that is applied to lattices, if the search uses a pruned copy of it."""
        return self.lm if self.lm and self.lm.pruned else None

    @property
    def needs_lattice(self) -> bool:
        """Whether its words come from the last pass's lattice, and not from the search's best path."""
        return self.decode.mbr or self.whole_lm is not None

    def with_gmm(self, gmm: Gmm) -> "System":
        return replace(self, acoustic=replace(self.model, gmm=gmm))

    def with_weights(self, lm_weight: float, word_penalty: float) -> "System":
        """And with a beam to suit them, if none is set."""
        suited = round(
            min(LANGUAGE_BEAM + BEAM_PER_DIMENSION * self.model.gmm.dim / lm_weight, WIDEST_BEAM), 2
        )
        settings = {"lm_weight": lm_weight, "word_penalty": word_penalty, "beam": self.decode.beam or suited}
        return replace(self, decode=self.decode.model_copy(update=settings))

    @property
    def model_in_use(self) -> AcousticModel:
        """The model that suits the features as far as the front-end's speaker state has normalised them."""
        gmm = self.first_pass.get(self.frontend.speaker.level)
        return self.model if gmm is None else replace(self.model, gmm=gmm)

    def settled(self) -> "System":
        """With the model in use as its only model, for work that adapts no further."""
        return replace(self, acoustic=self.model_in_use, first_pass={})

    def lexicon_for(self, words: Iterable[str]) -> Lexicon:
        """The pronunciations of these words, from the lexicon or else from the text pipeline."""
        return self.text.lexicon_for(words, self.lexicon)

    def noting(self, *notes: Note) -> "System":
        return replace(self, notes=self.notes + notes)
