"""Lattices in HTK's Standard Lattice Format."""

import numpy as np

from asr.search.lattice.lattice import Lattice

NULL = "!NULL"


def slf_text(lattice: Lattice, utterance: str, hop_seconds: float) -> str:
    """Words are on links, and each link includes any pause before its word. Scores are natural logs.

    HTK scores a link a + lmscale * l + prscale * r + wdpenalty, or `lm_weight` times the search's score.
    """
    edges, weight = lattice.edges, lattice.lm_weight
    header = f"lmscale={weight:g} prscale={weight:g} wdpenalty={0.0 - lattice.word_penalty * weight:g}"
    lines = ["VERSION=1.0", f"UTTERANCE={_escaped(utterance)}", header]
    if not len(edges):
        return "\n".join([*lines, "N=2 L=1", "I=0 t=0", "I=1 t=0", f"J=0 S=0 E=1 W={NULL}", ""])
    frames = np.zeros(lattice.n_nodes, int)
    for source, target, stop in edges[["source", "target", "stop"]].tolist():
        frames[target] = max(frames[target], frames[source], stop)
    words = [*map(_escaped, lattice.words), NULL]
    lines.append(f"N={lattice.n_nodes} L={len(edges)}")
    lines += [f"I={node} t={frame * hop_seconds:.3f}" for node, frame in enumerate(frames.tolist())]
    lines += [
        f"J={i} S={source} E={target} W={words[word]} a={acoustic:.4f} l={language:.4f} r={lexical:.4f}"
        for i, (source, target, word, _, _, acoustic, language, lexical) in enumerate(edges.tolist())
    ]
    return "\n".join([*lines, ""])


def _escaped(text: str) -> str:
    """As HTK reads strings: a backslash protects a backslash or an opening quote, or starts an octal byte."""
    text = "".join(
        char if char.isprintable() and char != " " else "".join(f"\\{byte:03o}" for byte in char.encode())
        for char in text.replace("\\", "\\\\")
    )
    return f"\\{text}" if text.startswith(("'", '"')) else text
