"""The report's figures and tables, one at a time."""

import re
from dataclasses import dataclass
from html import escape, unescape
from os import PathLike
from pathlib import Path

from markupsafe import Markup

from asr.errors import AsrError, at, suggest
from asr.experiment.results import AblationResult, RunResult
from asr.report.comparison import changes, full_table, rows_by_set, variants_by_snr
from asr.report.conditions import by_condition
from asr.report.errors import errors_of_sets
from asr.report.examples import noise_example
from asr.report.notes import draw_notes
from asr.report.page import Drawn, parts
from asr.report.record import times

PICTURES = (".pdf", ".svg", ".png")


@dataclass(frozen=True, repr=False)
class Figure:
    """A notebook shows it."""

    title: str
    card: Markup

    def save(self, path: str | PathLike[str]) -> None:
        """As .html, or for a paper as .pdf, .svg or .png. Those three are for plots, and need matplotlib."""
        path = Path(path)
        kinds = (".html", *PICTURES) if isinstance(self.card, Drawn) else (".html",)
        if path.suffix.lower() not in kinds:
            raise AsrError(at(path, None, f"'{self.title}' can be saved only as {' or '.join(kinds)}"))
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.suffix.lower() == ".html":
            path.write_text(self._page(), encoding="utf-8")
        elif isinstance(self.card, Drawn):
            from asr.report.pictures import save_picture

            save_picture(self.card.data, path)

    def _page(self) -> str:
        return str(parts().single(self.title, self.card))

    def __repr__(self) -> str:
        return f"<Figure: {self.title}>"

    def _repr_html_(self) -> str:
        """In a frame, so that the report's style and the notebook's leave each other alone."""
        style = "width:100%;height:480px;border:0;resize:vertical"
        title, page = escape(self.title), escape(self._page())
        return f'<iframe sandbox title="{title}" style="{style}" srcdoc="{page}"></iframe>'


class Figures(dict[str, Figure]):
    def __missing__(self, title: str) -> Figure:
        raise AsrError(f"there is no figure '{title}'; {suggest(str(title), self)}")

    def __repr__(self) -> str:
        return "\n".join(["Figures, by title:", *(f"  {title}" for title in self)])


def figures(result: RunResult | AblationResult) -> Figures:
    """The figures of a report, by title. A variant's own are in `figures(result.variants[name].run)`."""
    rate, cards = result.metric, list[tuple[str, Markup]]()
    if isinstance(result, AblationResult):
        for name, rows in rows_by_set(result).items():
            cards += [("", card) for card in (changes(name, rows, rate), *variants_by_snr(name, rows, rate))]
        rest = [*draw_notes(result.notes), full_table(result)]
    else:
        for name, decoded in result.sets.items():
            cards += [(f": {name}", card) for card in errors_of_sets({name: decoded}, rate)]
        rest = [*by_condition(result.sets, rate), *noise_example(result), *draw_notes(result.notes)]
        rest.append(times(result.timings))
    found = Figures()
    for suffix, card in [*cards, *(("", card) for card in rest)]:
        title = heading = unescape(re.findall(r"<h3>(.*?)</h3>", str(card), re.DOTALL)[0]) + suffix
        copies = 1
        while title in found:
            title = f"{heading} ({(copies := copies + 1)})"
        found[title] = Figure(title, card)
    return found
