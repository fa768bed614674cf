"""Whole-word models as hmmlearn's GMMHMM, and back."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from hmmlearn.hmm import GMMHMM

from asr.acoustic.gmm import Gmm
from asr.acoustic.model import AcousticModel
from asr.acoustic.tying import Tying
from asr.arrays import Array, offsets_of
from asr.errors import AsrError
from asr.language.grammar import word_list_graph
from asr.language.lexicon import GARBAGE, SILENCE, Lexicon, Pronunciation
from asr.system.system import System
from asr.text import fold

_WEIGHTLESS = 1e-200  # hmmlearn warns of the logarithm of 0


def to_hmmlearn(system: System) -> dict[str, GMMHMM]:
    """One for each word, or each phone of a monophone model, and for <sil> and <spn>.

    hmmlearn has no exit, so the chance of leaving the last state leads back to the first.
    """
    model = system.model_in_use
    if model.tying.uses_context:
        raise AsrError("hmmlearn has no context-dependent states; train with whole_word or monophone alone")
    roots = model.tying.roots
    pdfs = (model.tying.nodes[roots[p] : roots[p + 1], 2] for p in range(len(roots) - 1))
    return {
        name: _hmm(model.gmm, own, model.stay[own])
        for name, own in zip(model.tying.phones, pdfs, strict=True)
    }


def _hmm(gmm: Gmm, pdfs: Array, stay: Array) -> GMMHMM:
    sizes = np.diff(gmm.offsets)[pdfs, None]
    places = np.arange(sizes.max())
    rows = gmm.offsets[pdfs, None] + np.minimum(places, sizes - 1)  # smaller mixtures get weightless copies
    hmm = GMMHMM(len(pdfs), len(places), covariance_type="diag", init_params="")
    hmm.n_features, hmm.startprob_, stay = gmm.dim, np.eye(len(pdfs))[0], stay.astype(float)
    hmm.transmat_ = np.diag(stay) + np.roll(np.diag(1 - stay), 1, axis=1)
    hmm.weights_ = gmm.weights[rows].astype(float) * np.where(places < sizes, 1, _WEIGHTLESS)
    hmm.means_, hmm.covars_ = gmm.means[rows].astype(float), gmm.variances[rows].astype(float)
    return hmm


def from_hmmlearn(hmms: Mapping[str, GMMHMM], base: System) -> System:
    """`base` with these words in place of its own. It supplies the front-end and, unless given, silence.

    Its language model is kept if it covers the same words. Otherwise any string of the words is allowed.
    """
    words = sorted(set(hmms) - {SILENCE, GARBAGE})
    if not words:
        raise AsrError("give a GMMHMM for each word, as in {'yes': hmm, 'no': other}")
    model, states = base.model_in_use, {}
    for p, name in enumerate((SILENCE, GARBAGE)):
        roots = np.arange(*model.tying.roots[p : p + 2])
        pdfs = model.tying.pdfs_in(np.column_stack([roots, np.zeros((len(roots), 3), int)]))
        states[name] = hmms[name] if name in hmms else _hmm(model.gmm, pdfs, model.stay[pdfs])
    states |= {word: hmms[word] for word in words}
    stay = np.concatenate([_stay(name, hmm, model.gmm.dim) for name, hmm in states.items()])
    used = [hmm.weights_ > _WEIGHTLESS for hmm in states.values()]
    weights, means, variances = (
        np.concatenate([getattr(hmm, name)[keep] for hmm, keep in zip(states.values(), used, strict=True)])
        for name in ("weights_", "means_", "covars_")
    )
    offsets = offsets_of(np.concatenate([keep.sum(axis=1) for keep in used]))
    marks = model.tying.marks if tuple(states) == model.tying.phones else ("",)
    tying = Tying.untied(list(states), [hmm.n_components for hmm in states.values()], marks)
    acoustic = AcousticModel(tying, Gmm(offsets, weights, means, variances, weights.copy()), stay)
    if tuple(states) == model.tying.phones:
        lexicon, lm, text = base.lexicon, base.lm, base.text
    else:
        lexicon = Lexicon(tuple(Pronunciation(word, (word,)) for word in words))
        text = replace(base.text, spelling="lexicon", g2p=False)
        same = base.lm is not None and set(base.lm.index) == set(map(fold, words))
        lm = base.lm if same else word_list_graph(words, loop=True)
    return replace(
        base, acoustic=acoustic, lexicon=lexicon, lm=lm, text=text, first_pass={}, adapters=(), parts={}
    )


def _stay(name: str, hmm: GMMHMM, dim: int) -> Array:
    """The self-loops of a model, if it suits. A last state with no way out gets the others' mean."""
    if not isinstance(hmm, GMMHMM) or not hasattr(hmm, "covars_") or hmm.covariance_type != "diag":
        raise AsrError(f"'{name}' must be a fitted GMMHMM with covariance_type='diag'")
    size, moves = hmm.n_components, np.asarray(hmm.transmat_)
    if not np.shape(hmm.means_) == np.shape(hmm.covars_) == (size, hmm.n_mix, dim):
        raise AsrError(f"'{name}' must have {dim} features, as Model.features gives them")
    values = np.concatenate([np.ravel(part) for part in (hmm.means_, hmm.covars_, hmm.weights_, moves)])
    if (
        not np.isfinite(values).all()
        or np.min(hmm.covars_) <= 0
        or np.max(hmm.weights_, axis=1).min() <= _WEIGHTLESS
    ):
        raise AsrError(f"'{name}' has values that are not finite, or variances of zero; fit it again")
    stay, allowed = np.diag(moves).copy(), np.eye(size) + np.roll(np.eye(size), 1, axis=1) > 0
    if size < 2 or hmm.startprob_[0] < 1 - 1e-6 or moves[~allowed].sum() > 1e-6 or stay[:-1].max() >= 1:
        raise AsrError(f"'{name}' must run left to right through at least 2 states, with no skips")
    stay[-1] = stay[-1] if stay[-1] < 1 - 1e-6 else stay[:-1].mean()
    return stay
