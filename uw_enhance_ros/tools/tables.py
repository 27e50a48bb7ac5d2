"""Tables that read well in a terminal and paste into Markdown."""

from collections.abc import Iterable, Sequence

from tabulate import tabulate


def table(heading: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    cells = [[_cell(value) for value in row] for row in rows]
    return tabulate(cells, heading, "github", disable_numparse=True)


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.{1 if abs(value) >= 100 else 2 if abs(value) >= 10 else 3}f}"
    return "" if value is None else str(value)
