"""Tables that run over pages, and KPIs side by side."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence

from reportlab.lib.enums import TA_LEFT, TA_RIGHT
from reportlab.platypus import Flowable, Spacer

from headwater.evidence.pdf import style
from headwater.evidence.pdf.fonts import BOLD, REGULAR, runs, width_of
from headwater.evidence.pdf.showing import shown_rows
from headwater.numbers import formatted, group_label, heading
from headwater.results.usages import ViewResult
from store.errors import HeadwaterError

_SIZE, _PAD = 8.5, 5.0
_NARROWEST_KPI, _NARROWEST_COLUMN = 105, 36


class TooWideError(HeadwaterError):
    """A table's columns would be too narrow to read."""


def table(
    header: Sequence[str],
    rows: Sequence[Sequence[str]],
    width: float,
    numbers: Collection[int] = (),
) -> Flowable:
    """The columns that `numbers` counts stand to the right, and are the last to be squeezed."""
    needs = _needs(header, rows, numbers)
    widths = _fitted(needs, width, numbers)
    if any(got < min(need, _NARROWEST_COLUMN) for got, need in zip(widths, needs, strict=True)):
        raise TooWideError(
            f"The table that starts with the column {header[0]!r} has too many columns to fit "
            "across a page. Give it fewer, or split it in two."
        )
    sides = [TA_RIGHT if column in numbers else TA_LEFT for column in range(len(header))]
    heads = [style.text_style(_SIZE, BOLD, alignment=side) for side in sides]
    bodies = [style.text_style(_SIZE, alignment=side) for side in sides]

    def cell(column: int, text: str) -> str | Flowable:
        # Bare text is set many times faster than a paragraph.
        fits = width_of(text, _SIZE) + 2 * _PAD <= widths[column]
        bare = fits and runs(text) == [(REGULAR, text)]
        return text if bare else style.paragraph(text, bodies[column])

    return style.layout(
        [
            list(map(style.paragraph, header, heads)),
            *([cell(*each) for each in enumerate(row)] for row in rows),
        ],
        widths,
        *style.padding(_PAD, 3),
        ("FONT", (0, 0), (-1, -1), REGULAR, _SIZE, bodies[0].leading),
        ("TEXTCOLOR", (0, 0), (-1, -1), style.INK),
        ("BACKGROUND", (0, 0), (-1, 0), style.TINT),
        ("LINEBELOW", (0, 0), (-1, -1), 0.4, style.RULE),
        *(("ALIGN", (column, 0), (column, -1), "RIGHT") for column in numbers),
        repeatRows=1,
        splitInRow=60,
    )


def view_tables(view: ViewResult, width: float) -> Iterator[Flowable]:
    """One table or, where the metrics do not fit across, several that repeat the groups."""
    groups, periods = len(view.by), [each.period for each in view.by]
    header = [heading(name) for name in view.frame.columns]
    rows = [
        [*map(group_label, row, periods), *map(formatted, row[groups:], view.metrics)]
        for row in shown_rows(view).iter_rows()
    ]
    needs = _needs(header, rows, range(groups, len(header)))
    room = width - min(sum(needs[:groups]), width * 0.55)
    bands: list[list[int]] = [[]]
    for column in range(groups, len(header)):
        if bands[-1] and sum(needs[each] for each in (*bands[-1], column)) > room:
            bands.append([])
        bands[-1].append(column)
    for band in bands:
        if band is not bands[0]:
            yield Spacer(0, 8)
        first, *rest = ([row[c] for c in (*range(groups), *band)] for row in (header, *rows))
        yield table(first, rest, width, range(groups, len(first)))


def kpis(view: ViewResult, width: float) -> Iterator[Flowable]:
    figures = list(map(formatted, view.frame.row(0), view.metrics))
    across = max(1, min(len(figures), int(width // _NARROWEST_KPI)))
    gap, pad = 8.0, 9.0
    each = (width - gap * (across - 1)) / across
    longest = max(width_of(text, 1, BOLD) for text in figures) or 1
    large = style.text_style(max(8, min(18, (each - 2 * pad - 1) / longest)), BOLD)
    small = style.text_style(9, ink=style.MUTED)
    cards = [
        [style.paragraph(heading(metric.name), small), style.paragraph(text, large)]
        for metric, text in zip(view.metrics, figures, strict=True)
    ]
    for start in range(0, len(cards), across):
        row = [part for card in cards[start : start + across] for part in (card, "")][:-1]
        look = [
            command
            for at in range(0, len(row), 2)
            for command in (
                ("BACKGROUND", (at, 0), (at, 0), style.TINT),
                ("LEFTPADDING", (at, 0), (at, 0), pad),
                ("RIGHTPADDING", (at, 0), (at, 0), pad),
            )
        ]
        if start:
            yield Spacer(0, gap)
        yield style.layout([row], ([each, gap] * across)[: len(row)], *style.padding(0, 8), *look)


def _needs(
    header: Sequence[str], rows: Sequence[Sequence[str]], numbers: Collection[int]
) -> list[float]:
    """The width of each column with nothing wrapped but the words of a heading over numbers."""
    needs = []
    for column, name in enumerate(header):
        words = name.split() if column in numbers else [name]
        widths = [width_of(word, _SIZE, BOLD) for word in words]
        widths += (width_of(text, _SIZE) for text in {row[column] for row in rows})
        needs.append(max(widths, default=0) + 2 * _PAD + 1)
    return needs


def _fitted(needs: list[float], width: float, numbers: Collection[int]) -> list[float]:
    """Spare room is shared evenly. Where it is short, the widest text gives way."""
    if sum(needs) <= width:
        return [need + (width - sum(needs)) / len(needs) for need in needs]
    widths = list(needs)
    order = sorted(range(len(needs)), key=lambda column: (column not in numbers, needs[column]))
    for done, column in enumerate(order):
        share = width / (len(order) - done)
        widths[column] = min(needs[column], max(share, width / 3) if column in numbers else share)
        width -= widths[column]
    return widths
