"""Stacks the boxes of each rank so that the lines between ranks are level and seldom cross."""

from __future__ import annotations

from bisect import bisect_right, insort
from dataclasses import dataclass, field
from statistics import fmean

_SWEEPS = 4


@dataclass(eq=False, slots=True)
class Box:
    """Room in a rank, for a card or for a line that passes through."""

    height: float
    margin: float
    top: float = 0
    before: list[Tie] = field(default_factory=list)
    after: list[Tie] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class Tie:
    """A line to a box in another rank, with how far below each box's top it is attached."""

    other: Box
    here: float
    there: float


def tie(left: Box, left_offset: float, right: Box, right_offset: float) -> None:
    left.after.append(Tie(right, left_offset, right_offset))
    right.before.append(Tie(left, right_offset, left_offset))


def arrange(ranks: list[list[Box]]) -> None:
    """Sets each box's `top`."""
    for rank in ranks:
        _pack(rank)
    orders = []
    for sweep in range(_SWEEPS):
        rightwards = sweep % 2 == 0
        for rank in ranks if rightwards else reversed(ranks):
            if len(rank) > 1:
                rank.sort(key=lambda box: _pull(box, box.before if rightwards else box.after))
                _pack(rank)
        orders.append((sum(map(_crossings, ranks)), [list(rank) for rank in ranks]))
    best = min(orders, key=lambda order: order[0])[1]
    for rank in best:
        _pack(rank)
    for rank in [*best, *reversed(best)] * 2:
        _settle(rank, [_pull(box, box.before + box.after) - box.height / 2 for box in rank])
    # The passes above leave a slight step in every line. These take it out where there is room.
    for rank in best:
        _settle(rank, [_level(box, box.before) for box in rank])
    for rank in reversed(best):
        _settle(rank, [_level(box, [] if box.before else box.after) for box in rank])


def _level(box: Box, ties: list[Tie]) -> float:
    return _pull(box, ties if len(ties) == 1 else []) - box.height / 2


def _pull(box: Box, ties: list[Tie]) -> float:
    """Where the middle of the box would have to be for these lines to be level."""
    top = fmean([t.other.top + t.there - t.here for t in ties]) if ties else box.top
    return top + box.height / 2


def _pack(rank: list[Box]) -> None:
    _settle(rank, [-box.height / 2 for box in rank])


def _settle(rank: list[Box], wanted: list[float]) -> None:
    """Puts each box as near its wanted top as the order allows: boxes that touch move as one."""
    offsets = []
    blocks: list[tuple[float, int]] = []
    stacked = 0.0
    for box, top in zip(rank, wanted, strict=True):
        offsets.append(stacked + box.margin)
        stacked += box.height + 2 * box.margin
        total, size = top - offsets[-1], 1
        while blocks and blocks[-1][0] / blocks[-1][1] > total / size:
            above, count = blocks.pop()
            total, size = total + above, size + count
        blocks.append((total, size))
    shifts = (total / size for total, size in blocks for _ in range(size))
    for box, offset, shift in zip(rank, offsets, shifts, strict=True):
        box.top = offset + shift


def _crossings(rank: list[Box]) -> int:
    lines = sorted((box.top + t.here, t.other.top + t.there) for box in rank for t in box.after)
    ends: list[float] = []
    crossings = 0
    for _, end in lines:
        crossings += len(ends) - bisect_right(ends, end)
        insort(ends, end)
    return crossings
