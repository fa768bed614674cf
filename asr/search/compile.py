"""Compiling a word graph into HMM states, with cross-word context and no empty arcs.

Each node of the phone graph becomes a small network of states: it is entered according to the phone
on its left, and left according to the phone on its right. States with the same future are merged, and
weights are pushed to the earliest state that decides them (language-model look-ahead), so that pruning
sees them soon.
"""

from typing import NamedTuple

import numpy as np

from asr.acoustic.tying import BEGINS, ENDS, SILENCE_ID, Tying, find_pdf
from asr.arrays import Array, offsets_of
from asr.errors import AsrError
from asr.language.lexicon import Lexicon
from asr.language.word_graph import WordGraph
from asr.runtime.jit import bare_kernel, inner_kernel
from asr.search.graph import Graph
from asr.search.phone_graph import PhoneGraph, spell_out
from asr.search.pieces import with_pieces
from asr.search.size import refuse_too_large

_PDF, _UNIT, _IS_EXIT, _FIRST, _STOP = range(5)
"""Columns of the state table. members[_FIRST:_STOP] are an exit's right contexts, or the next states."""
_MIX = 0x2545F4914F6CDD1D


class _PhoneArcs(NamedTuple):
    """The fields of `PhoneGraph` that link its nodes."""

    skip: Array
    skip_logp: Array
    final: Array
    offsets: Array
    target: Array
    logp: Array


class _Units(NamedTuple):
    """The phone graph's nodes that get HMM states: its phones and starts. The rest is indexed by node."""

    nodes: Array
    context: Array
    """The phone that a node's neighbours see: silence for a start, and for all nodes of a monophone model."""
    phone: Array
    position: Array
    left_offsets: Array
    lefts: Array
    """Node n can follow the contexts lefts[left_offsets[n]:left_offsets[n+1]]."""


class _Trees(NamedTuple):
    """See `Tying`."""

    roots: Array
    nodes: Array
    questions: Array
    cross_word: bool


class _Scratch(NamedTuple):
    """For the unit being expanded."""

    best: Array
    rights: Array
    """(contexts,) see `_find_rights`."""
    pdfs: Array
    leader: Array
    state_of: Array
    """(states of a phone, contexts) each right context's pdf, the first context of its group, and state."""
    signatures: Array
    """A hash of each state's pdf and successors. States with the same hash are merged."""


class _States(NamedTuple):
    """The HMM states made so far."""

    table: Array
    potential: Array
    """The best weight of going on from each state, which weight pushing moves onto the arcs into it."""
    members: Array
    entry_offsets: Array
    entries: Array
    """After the context lefts[i], a unit is entered at entries[entry_offsets[i]:entry_offsets[i+1]]."""


def decoding_graph(words: WordGraph, lexicon: Lexicon, tying: Tying) -> Graph:
    """The decoding graph (Kaldi's HCLG) of a language model or grammar, less unpronounceable words."""
    refuse_too_large(words, lexicon)
    try:
        return _expand(spell_out(*with_pieces(words, lexicon), tying, absorb=False), tying)
    except MemoryError:
        raise AsrError("the decoding graph does not fit in memory; use a smaller grammar or LM") from None


def transcript_graph(transcripts: list[tuple[str, ...]], lexicon: Lexicon, tying: Tying) -> Graph:
    """The training graph of each transcript, with a start of its own. Unknown words become garbage."""
    return _expand(spell_out(WordGraph.of_transcripts(transcripts), lexicon, tying, absorb=True), tying)


def _expand(phones: PhoneGraph, tying: Tying) -> Graph:
    n_units, n_contexts = len(phones.phone), len(tying.phones) if tying.uses_context else 1
    context = np.maximum(phones.phone, SILENCE_ID) * np.int32(tying.uses_context)
    arcs = _PhoneArcs(phones.skip, phones.skip_logp, phones.final, phones.offsets, phones.target, phones.logp)
    is_start = np.zeros(n_units, bool)
    is_start[phones.starts] = True
    nodes = np.flatnonzero((phones.phone >= 0) | is_start)

    is_left = np.zeros((n_units, n_contexts), bool)
    _mark_lefts(arcs, context, nodes, is_left, np.zeros_like(is_left))
    lefts = np.nonzero(is_left)[1].astype(np.int32)
    units = _Units(nodes, context, phones.phone, phones.position, offsets_of(is_left.sum(axis=1)), lefts)
    del is_left

    longest = int(np.diff(tying.roots).max())
    entry_offsets, start_states = np.zeros(len(lefts) + 1, np.int64), np.zeros(n_units, np.int32)
    trees = _Trees(tying.roots, tying.nodes, tying.questions, tying.cross_word)
    pdfs, leader, state_of = np.empty((3, longest, n_contexts), np.int32)
    signatures = np.empty(n_contexts**2 * longest, np.int64)
    scratch = _Scratch(
        np.empty(n_contexts), np.empty(n_contexts, np.int32), pdfs, leader, state_of, signatures
    )
    room = 64 * n_units + 4 * n_contexts**2 * longest  # untouched pages cost nothing
    while True:
        states, potential = np.empty((room, 5), np.int32), np.empty(room, np.float32)
        members, entries = np.empty(4 * room, np.int32), np.empty(room, np.int32)
        made = _States(states, potential, members, entry_offsets, entries)
        size = _make_states(arcs, units, trees, scratch, made, start_states)
        if size >= 0:
            break
        room *= 4

    states, final, offsets = states[:size], np.empty(size, np.float32), np.zeros(size + 1, np.int64)
    target, logp = np.empty(0, np.int32), np.empty(0, np.float32)
    for _ in range(2):  # the first pass only counts the arcs
        target, logp = np.empty(offsets[-1], np.int32), np.empty(offsets[-1], np.float32)
        _make_arcs(arcs, units, made, np.zeros(n_contexts, bool), final, offsets, target, logp)
    word = np.where(states[:, _IS_EXIT], phones.word[states[:, _UNIT]], -1)
    return Graph(
        states[:, _PDF], word, final, offsets, target, logp, start_states[phones.starts], phones.words
    )


@bare_kernel
def _mark_lefts(arcs: _PhoneArcs, context: Array, units: Array, is_left: Array, passed: Array) -> None:
    """Set is_left[node, context], (nodes, contexts), wherever that context can precede the node."""
    skip, _, _, offsets, target, _ = arcs
    for unit in units:
        node, left = np.int64(unit), context[unit]
        while node >= 0 and not passed[node, left]:
            passed[node, left] = True
            for arc in range(offsets[node], offsets[node + 1]):
                is_left[target[arc], left] = True
            node = np.int64(skip[node])


@inner_kernel
def _final_weight(arcs: _PhoneArcs, unit: int) -> float:
    """The weight of ending after a unit. A hub's own weight already includes its back-off."""
    hub = arcs.skip[unit]
    return arcs.skip_logp[unit] + arcs.final[hub] if hub >= 0 else -np.inf


@inner_kernel
def _find_rights(arcs: _PhoneArcs, context: Array, unit: int, best: Array, rights: Array) -> int:
    """List in `rights` the contexts that can follow a unit, and return how many there are.

    best[context] gets the best weight of going on to that context. The utterance's end counts as silence.
    """
    skip, skip_logp, _, offsets, target, logp = arcs
    for right in range(len(best)):
        best[right] = -np.inf
    best[SILENCE_ID] = _final_weight(arcs, unit)
    node, skipped_logp = np.int64(unit), 0.0
    while node >= 0:
        for arc in range(offsets[node], offsets[node + 1]):
            best[context[target[arc]]] = max(best[context[target[arc]]], skipped_logp + logp[arc])
        node, skipped_logp = np.int64(skip[node]), skipped_logp + skip_logp[node]
    count = 0
    for right in range(len(best)):
        if best[right] > -np.inf:
            rights[count] = right
            count += 1
    return count


@bare_kernel
def _make_states(
    arcs: _PhoneArcs, units: _Units, trees: _Trees, scratch: _Scratch, out: _States, start_states: Array
) -> int:
    """Expand each unit into HMM states for all its left and right contexts.

    Fills `out`, and `start_states` for the units that are starts. Returns the number of states, or -1 if
    `out` ran out of room.
    """
    _, context, phone, position, left_offsets, lefts = units
    roots, nodes, questions, cross_word = trees
    best, rights, pdfs, leader, state_of, signatures = scratch
    states, potential, members, entry_offsets, entries = out
    size = used = n_entries = 0
    for unit in units.nodes:
        if max(size, n_entries, used // 4) + len(signatures) >= len(states):
            return -1
        n_rights, own = _find_rights(arcs, context, unit, best, rights), size
        if phone[unit] < 0:
            for i in range(n_rights):
                members[used + i] = rights[i]
            row = states[size]
            row[_PDF], row[_UNIT], row[_IS_EXIT], row[_FIRST], row[_STOP] = -1, unit, 1, used, used + n_rights
            potential[size], start_states[unit] = 0.0, size
            size, used = size + 1, used + n_rights
            continue
        root, depth = roots[phone[unit]], roots[phone[unit] + 1] - roots[phone[unit]]
        place = np.int64(position[unit])
        for slot in range(left_offsets[unit], left_offsets[unit + 1]):
            if used + pdfs.size >= len(members):
                return -1
            left = np.int64(lefts[slot]) * (cross_word or not place & BEGINS)
            # Right contexts with the same pdfs so far share a state, which the first of them leads.
            for k in range(depth):
                for i in range(n_rights):
                    right = np.int64(rights[i]) * (cross_word or not place & ENDS)
                    pdfs[k, i] = find_pdf(nodes, questions, root + k, left, right, place)
                    j = np.int64(leader[k - 1, i]) if k else 0
                    while pdfs[k, j] != pdfs[k, i] or (k and leader[k - 1, j] != leader[k - 1, i]):
                        j += 1
                    leader[k, i] = j
            for k in range(depth - 1, -1, -1):
                is_exit = k == depth - 1
                for j in range(n_rights):
                    if leader[k, j] != j:
                        continue
                    stop, signature, pushed = used, (np.int64(pdfs[k, j]) + 1) * _MIX, -np.inf
                    for i in range(j, n_rights):
                        if leader[k, i] == j and (is_exit or leader[k + 1, i] == i):
                            member = members[stop] = rights[i] if is_exit else state_of[k + 1, i]
                            pushed = max(pushed, best[member] if is_exit else potential[member])
                            signature = (signature ^ (signature >> 29) ^ member) * _MIX
                            stop += 1
                    state = own
                    while state < size and signatures[state - own] != signature:
                        state += 1
                    if state == size:
                        row = states[size]
                        row[_PDF], row[_UNIT], row[_IS_EXIT] = pdfs[k, j], unit, is_exit
                        row[_FIRST], row[_STOP] = used, stop
                        potential[size], signatures[size - own] = pushed, signature
                        size, used = size + 1, stop
                    state_of[k, j] = state
                    if k == 0:
                        entries[n_entries] = state
                        n_entries += 1
            entry_offsets[slot + 1] = n_entries
    return size


@inner_kernel
def _insert(target: Array, logp: Array, first: int, count: int, state: int, weight: float) -> int:
    """Add an arc to those in first:count, keeping the likeliest first."""
    if len(target):
        at = count
        while at > first and logp[at - 1] < weight:
            target[at], logp[at] = target[at - 1], logp[at - 1]
            at -= 1
        target[at], logp[at] = state, weight
    return count + 1


@bare_kernel
def _make_arcs(
    arcs: _PhoneArcs,
    units: _Units,
    made: _States,
    allowed: Array,
    final: Array,
    out_offsets: Array,
    out_target: Array,
    out_logp: Array,
) -> None:
    """Write each state's final weight and arcs, with weights pushed towards the start.

    With `out_target` empty, only count the arcs into `out_offsets`. `allowed`, (contexts,), is scratch.
    """
    skip, skip_logp, _, offsets, target, logp = arcs
    states, potential, members, entry_offsets, entries = made
    context, left_offsets, lefts = units.context, units.left_offsets, units.lefts
    count = np.int64(0)
    for state in range(len(final)):
        first, unit, pushed = count, np.int64(states[state, _UNIT]), np.float64(potential[state])
        own = members[states[state, _FIRST] : states[state, _STOP]]
        final[state] = -np.inf
        if not states[state, _IS_EXIT]:
            for child in own:
                count = _insert(out_target, out_logp, first, count, child, potential[child] - pushed)
        else:
            for right in own:
                allowed[right] = True
            if allowed[SILENCE_ID]:
                final[state] = _final_weight(arcs, unit) - pushed
            node, skipped_logp = unit, -pushed
            while node >= 0:
                for arc in range(offsets[node], offsets[node + 1]):
                    if allowed[context[target[arc]]]:
                        slot = left_offsets[target[arc]]
                        while lefts[slot] != context[unit]:
                            slot += 1
                        for entry in entries[entry_offsets[slot] : entry_offsets[slot + 1]]:
                            weight = skipped_logp + logp[arc] + potential[entry]
                            count = _insert(out_target, out_logp, first, count, entry, weight)
                node, skipped_logp = np.int64(skip[node]), skipped_logp + skip_logp[node]
            for right in own:
                allowed[right] = False
        out_offsets[state + 1] = count
