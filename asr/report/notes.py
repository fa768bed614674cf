"""The stages' notes as HTML, whichever stage wrote them."""

from collections.abc import Sequence

import numpy as np
from markupsafe import Markup

from asr.report.axes import category_axis
from asr.report.charts import chart, training_plot
from asr.report.media import BLUES, GLOW, SIGNED, image_uri
from asr.report.page import Drawn, parts
from asr.report.tables import note_table, number
from asr.system.notes import Curve, Heatmap, Note, Plot, Table

_MOST_LABELS = 130  # on a side of a heat map


def draw_notes(notes: Sequence[Note]) -> list[Markup]:
    """In their order, after one plot of all the training curves."""
    curves = [note for note in notes if isinstance(note, Curve) and len(note.log_likelihood)]
    rest = [note for note in notes if not isinstance(note, Curve)]
    return [draw(note) for note in ([training_plot(curves), *rest] if curves else rest)]


def draw(note: Table | Plot | Heatmap) -> Markup:
    if isinstance(note, Table):
        return note_table(note)
    return chart(note) if isinstance(note, Plot) else _heatmap(note)


def _heatmap(note: Heatmap) -> Markup:
    values = np.asarray(note.values, float)
    finite = values[np.isfinite(values)]
    if not len(finite):
        return parts().remarks(note.title, ["There are no values to draw."])
    low, high = float(finite.min()), float(finite.max())
    labelled = bool(len(note.rows) or len(note.columns))
    palette = BLUES if labelled else GLOW
    if labelled and low < 0 < high:
        high = max(high, -low)
        low, palette = -high, SIGNED
    uri = image_uri(values if labelled else values[::-1], low, high, palette)
    rows, columns = (category_axis(list(names), _MOST_LABELS).marks for names in (note.rows, note.columns))
    longest = [min(20, max((len(name) for _, name in marks), default=0)) for marks in (rows, columns)]
    card = parts().heatmap(
        note, uri, rows, columns, longest, (number(low, ".3g"), palette, number(high, ".3g"))
    )
    return Drawn.of(card, note)
