"""How results show themselves at a prompt and in a notebook."""

from collections.abc import Sequence
from html import escape
from typing import NamedTuple

MOST_ROWS = 40


class Summary(NamedTuple):
    title: str
    cells: Sequence[Sequence[str]]
    """A table, headings first."""
    remarks: Sequence[str] = ()


class Summarised:
    """A short repr and an HTML view, both from `_summary`. A dataclass needs `repr=False` to keep them."""

    def _summary(self) -> Summary:
        raise NotImplementedError

    def __repr__(self) -> str:
        title, cells, remarks = _cut(self._summary())
        return "\n".join([title, *columns(cells, [True] * len(cells[0])), *remarks])

    def _repr_html_(self) -> str:
        title, cells, remarks = _cut(self._summary())
        head, *rows = (
            "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in row) + "</tr>"
            for row, tag in zip(cells, ["th", *["td"] * len(cells)], strict=False)
        )
        table = f"<table><thead>{head}</thead><tbody>{''.join(rows)}</tbody></table>"
        return f"<p><b>{escape(title)}</b></p>{table}" + "".join(f"<p>{escape(r)}</p>" for r in remarks)


def columns(rows: Sequence[Sequence[str]], left: Sequence[bool]) -> list[str]:
    """Lines of text. Nothing is cut or wrapped, whatever the width of the terminal."""
    from rich.cells import cell_len

    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]

    def padded(cell: str, width: int, flush: bool) -> str:
        pad = " " * (width - cell_len(cell))
        return cell + pad if flush else pad + cell

    return ["  ".join(map(padded, row, widths, left)).rstrip() for row in rows]


def _cut(summary: Summary) -> Summary:
    title, cells, remarks = summary
    more = len(cells) - 1 - MOST_ROWS
    return Summary(title, cells[: MOST_ROWS + 1], [*[f"And {more:,} more rows."] * (more > 0), *remarks])
