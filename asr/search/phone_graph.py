"""Spelling a word graph out in phones: a prefix tree at each state, shared word endings, and pauses."""

from dataclasses import dataclass, replace

import numpy as np

from asr.acoustic.tying import BEGINS, ENDS, N_POSITIONS, SILENCE_ID, Tying
from asr.arrays import Array, offsets_of, owners, ranges
from asr.language.lexicon import GARBAGE, Lexicon, Pronunciation
from asr.language.word_graph import WordGraph
from asr.search.pieces import Piece, is_unfinished, other_label

PAUSE = 0.5
"""The chance of a pause at either end of an utterance, and after a word for which none was learnt."""
LONGER_PAUSE = 0.5
"""The chance that a silence phone is followed by another."""
DEFERRED_PER_PHONE, MOST_DEFERRED = 1.0, 2.5
"""How much of a word's language-model cost, in nats, is delayed: this much for each phone still to come,
up to the maximum. If the whole cost came at the word's start, pruning would favour paths that are still
finishing the previous word over those that have begun the next. No complete path's score changes."""


@dataclass(frozen=True, eq=False)
class PhoneGraph:
    """The lexicon composed with a word graph (Kaldi's LG), with phones on nodes and weights on arcs.

    A node is one phone of one or more words. Hubs, whose phone is -1, are the word graph's states, and are
    reached by skips: epsilon arcs, of which a node has at most one.
    """

    phone: Array
    position: Array
    word: Array
    """The pronunciation that ends with this phone, labelled as in `Graph.word`, or -1."""
    skip: Array
    """The node whose arcs may be taken in place of this one's, at `skip_logp`, or -1."""
    skip_logp: Array
    final: Array
    offsets: Array
    target: Array
    logp: Array
    starts: Array
    words: tuple[Pronunciation, ...]


def _lookup(lexicon: Lexicon, word: str) -> list[Pronunciation]:
    """A word's pronunciations. Case must match only for a phone recogniser's words, which are phones."""
    return [p for p in lexicon.lookup(word) if p.place is None or p.word == word]


def _pronounce(
    words: tuple[str, ...], lexicon: Lexicon, known: set[str], absorb: bool
) -> tuple[list[Pronunciation], Array]:
    """The pronunciations that use only `known` phones, and (words + 1,) offsets of each word's among them.

    A word with none gets the garbage phone if `absorb`.
    """
    entries, sizes = [], []
    for word in words:
        found = [p if p.word == word else replace(p, word=word) for p in _lookup(lexicon, word)]
        found = [p for p in found if p.phones and p.probability > 0 and known.issuperset(p.phones)]
        entries += found or [Pronunciation(word, (GARBAGE,))] * absorb
        sizes.append(len(found) or absorb)
    return entries, offsets_of(sizes)


class _Builder:
    def __init__(self) -> None:
        self.size = 0
        self.nodes: list[tuple[Array, ...]] = []
        self.arcs: list[tuple[Array, ...]] = []

    def add_nodes(self, phone: Array, **given: Array | float) -> Array:
        values = {"position": 0, "word": -1, "skip": -1, "skip_logp": 0.0, "final": -np.inf} | given
        dtypes = (np.int32,) * 4 + (np.float32,) * 2
        columns = np.broadcast_arrays(phone, *values.values())
        self.nodes.append(tuple(column.astype(dtype) for column, dtype in zip(columns, dtypes, strict=True)))
        self.size += len(phone)
        return np.arange(self.size - len(phone), self.size)

    def add_arcs(self, source: Array, target: Array, logp: Array | float) -> None:
        self.arcs.append(tuple(np.broadcast_arrays(source, target, logp)))

    def add_backoff_arcs(self, nodes: Array, shorter: Array, backoff_logp: Array) -> None:
        """Copy each arc into nodes[i] so that it also enters shorter[i], adding backoff_logp[i].

        shorter[i] is the same phone under the backed-off history. Copies are copied in turn, down the orders.
        """
        fallback, weight = np.full(self.size, -1), np.zeros(self.size)
        fallback[nodes], weight[nodes] = shorter, backoff_logp
        for source, target, logp in self.arcs:  # this also visits the arcs that it adds
            if len(more := np.flatnonzero(fallback[target] >= 0)):
                self.add_arcs(source[more], fallback[target[more]], logp[more] + weight[target[more]])

    def finish(self, starts: Array, words: list[Pronunciation]) -> PhoneGraph:
        phone, position, word, skip, skip_logp, final = map(np.concatenate, zip(*self.nodes, strict=True))
        source, target, logp = map(np.concatenate, zip(*self.arcs, strict=True))
        order = np.argsort(source, kind="stable")
        offsets = offsets_of(np.bincount(source, minlength=self.size))
        arcs = offsets, target[order].astype(np.int32), logp[order].astype(np.float32)
        return PhoneGraph(phone, position, word, skip, skip_logp, final, *arcs, starts, tuple(words))


def _backs_off_early(graph: WordGraph) -> Array:
    """(S,) whether each state's back-off is taken before the last phone of the word that leads to it.

    This holds for histories of two words or more. If they backed off after that phone, each would need its
    own arcs to the start of every word, and those would be most of the graph.
    """
    deep = np.append(graph.backoff, -1)[graph.backoff] >= 0
    return deep & ~deep[graph.starts].any()


def spell_out(graph: WordGraph, lexicon: Lexicon, tying: Tying, absorb: bool) -> PhoneGraph:
    """Replace each word of the graph by its pronunciations, with optional silence between words.

    A `Piece` has no pause after it, and no phone in word-initial or word-final position, except where its
    whole word would. Words that the model's phones cannot pronounce become garbage if `absorb`, and are
    otherwise left out.
    """
    n_marks, n_codes = len(tying.marks), len(tying.marks) * len(tying.phones)
    index = {name: phone * n_marks + mark for name, (phone, mark) in tying.inventory.items()}
    words, by_word = _pronounce(graph.words, lexicon, set(index), absorb)
    spelling = np.array([index[phone] for word in words for phone in word.phones], np.int64)
    spans = offsets_of([len(word.phones) for word in words])
    lengths = np.diff(spans)
    pause = np.array([PAUSE if word.silence_after is None else word.silence_after for word in words])
    place = np.array([-1 if word.place is None else word.place % N_POSITIONS for word in words], int)
    begins = BEGINS * np.array([not isinstance(word, Piece) or word.begins for word in words], int)
    ends = ~np.array([is_unfinished(word) for word in words], bool)

    # One entry for each arc and pronunciation.
    choices = np.diff(by_word)[graph.word]
    entry = ranges(by_word[graph.word], choices)
    at, target, logp = (np.repeat(a, choices) for a in (owners(graph.offsets), graph.target, graph.logp))
    logp = logp + np.log([word.probability for word in words])[entry]

    def deferred(word: Array, step: Array) -> Array:
        return np.minimum(DEFERRED_PER_PHONE * (lengths[word] - step - 1), MOST_DEFERRED)

    build, early = _Builder(), _backs_off_early(graph)
    backoff = np.where(early, -1, graph.backoff)
    hubs = build.add_nodes(
        np.full(len(graph.final), -1), skip=backoff, skip_logp=graph.backoff_logp, final=graph.final
    )
    between, silences = np.ones(len(hubs), bool), np.full(len(hubs), -1)
    between[target[~ends[entry]]] = False
    between[at[begins[entry] == 0]] = False
    silences[between] = build.add_nodes(
        np.full(between.sum(), SILENCE_ID), skip=hubs[between], skip_logp=np.log(1 - LONGER_PAUSE)
    )
    build.add_arcs(silences[between], silences[between], np.log(LONGER_PAUSE))
    starts = build.add_nodes(np.full(len(graph.starts), -1), skip=graph.starts, skip_logp=np.log(1 - PAUSE))
    build.add_arcs(starts, silences[graph.starts], np.log(PAUSE))

    # Walk down the prefix trees while entries share phones, taking each weight as early as possible.
    # A word's last phone is never shared, since it names the word.
    depth, pushed = np.zeros(len(entry), np.int64), np.zeros(len(entry))
    live = np.flatnonzero(lengths[entry] > 1)
    while len(live):
        keys = at[live] * n_codes + spelling[spans[entry[live]] + depth[live]]
        _, group, sizes = np.unique(keys, return_inverse=True, return_counts=True)
        live, keys = live[sizes[group] > 1], keys[sizes[group] > 1]
        _, first, group = np.unique(keys, return_index=True, return_inverse=True)
        best = np.full(len(first), -np.inf)
        np.maximum.at(best, group, logp[live] + deferred(entry[live], depth[live]))
        leaders = live[first]
        phone, mark = np.divmod(keys[first] % n_codes, n_marks)
        initial = begins[entry[leaders]] * (depth[leaders] == 0)
        branches = build.add_nodes(phone, position=initial + N_POSITIONS * mark)
        build.add_arcs(at[leaders], branches, best - pushed[leaders])
        at[live], pushed[live] = branches[group], best[group]
        depth[live] += 1
        live = live[depth[live] < lengths[entry[live]] - 1]

    # The rest of each word is a chain, shared by all the entries that end in the same state.
    n_words = max(len(words), 1)
    wanted = [target.astype(np.int64) * n_words + entry]
    while len(wanted[-1]):
        state, word = np.divmod(wanted[-1][early[wanted[-1] // n_words]], n_words)
        wanted.append(graph.backoff[state].astype(np.int64) * n_words + word)
    keys, tail = np.unique(np.concatenate(wanted), return_inverse=True)
    tail, (state, word) = tail[: len(entry)], np.divmod(keys, n_words)
    earliest = lengths[word] - 1
    np.minimum.at(earliest, tail, depth)
    sizes = lengths[word] - earliest
    step, state, word = ranges(earliest, sizes), np.repeat(state, sizes), np.repeat(word, sizes)
    last = step == lengths[word] - 1
    closing = last & ends[word]
    phone, mark = np.divmod(spelling[spans[word] + step], n_marks)
    chains = build.add_nodes(
        phone,
        position=np.where(place[word] < 0, begins[word] * (step == 0) + ENDS * closing, place[word])
        + N_POSITIONS * mark,
        word=np.where(closing, word, np.where(last, other_label(word), -1)),
        skip=np.where(last, state, -1),
        skip_logp=np.log1p(-pause[word]),
    )
    build.add_arcs(
        at, chains[offsets_of(sizes)[tail] + depth - earliest[tail]], logp + deferred(entry, depth) - pushed
    )
    build.add_arcs(chains[~last], chains[~last] + 1, (deferred(word, step + 1) - deferred(word, step))[~last])
    build.add_arcs(chains[closing], silences[state[closing]], np.log(pause[word[closing]]))
    own = last & early[state]
    shorter = keys.searchsorted(graph.backoff[state[own]].astype(np.int64) * n_words + word[own])
    build.add_backoff_arcs(chains[own], chains[last][shorter], graph.backoff_logp[state[own]])
    return build.finish(starts.astype(np.int32), words)
