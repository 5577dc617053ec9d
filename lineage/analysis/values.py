"""What is known of each column of an operator in a plan, and of its rows."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum

from lineage.analysis.model import ColumnRef


class Level(IntEnum):
    """How far a value is from its sources. A mixture takes the highest."""

    CONSTANT = 0
    COPIED = 1
    COMPUTED = 2
    AGGREGATED = 3
    UNKNOWN = 4


@dataclass(frozen=True, slots=True)
class Value:
    """One column of an operator. Columns with the same `identity` are equal in every row."""

    level: Level = Level.CONSTANT
    sources: frozenset[ColumnRef] = frozenset()
    # Why it may differ between two runs on the same rows.
    doubts: frozenset[str] = frozenset()
    # The fields of a struct, or of the structs in a list. Empty where they were lost track of.
    fields: tuple[Value, ...] | None = None
    # Handed to a correlated subquery by the query around it.
    outer: bool = False
    identity: object = field(default_factory=object, compare=False)

    def fresh(self) -> Value:
        return replace(self, identity=object())

    def doubted(self, doubt: str) -> Value:
        return replace(self, doubts=self.doubts | {doubt})


def combined(values: Sequence[Value], level: Level) -> Value:
    """A value worked out from these, and at least of this level."""
    return Value(
        max([level, *(value.level for value in values)]),
        frozenset().union(*(value.sources for value in values)),
        frozenset().union(*(value.doubts for value in values)),
    )


def computed(values: Sequence[Value]) -> Value:
    varies = any(value.level for value in values)
    return combined(values, Level.COMPUTED if varies else Level.CONSTANT)


def one_of(values: Sequence[Value], level: Level, chosen_by: Sequence[Value] = ()) -> Value:
    """A value that is one of these in each row, so that the fields of a struct stay apart."""
    whole = combined([*values, *chosen_by], level)
    structs = [value.fields for value in values if value.fields is not None]
    if not structs:
        return replace(whole, outer=all(value.outer for value in values))
    if len(set(map(len, structs))) > 1:
        return replace(whole, fields=())
    others = [*chosen_by, *(value for value in values if value.fields is None)]
    fields = tuple(one_of(parts, level, others) for parts in zip(*structs, strict=True))
    return replace(whole, fields=fields)


def identities(values: Iterable[Value]) -> frozenset[object]:
    return frozenset(value.identity for value in values)


# Rows that agree on the first set of identities also agree on the second.
Dependency = tuple[frozenset[object], frozenset[object]]


@dataclass(slots=True)
class Relation:
    """An operator's output. `row` holds the identities that together tell its rows apart."""

    values: list[Value]
    row: frozenset[object]
    dependencies: list[Dependency]
    sorted_by: tuple[Value, ...] = ()

    @classmethod
    def of(cls, values: list[Value], keys: Iterable[Iterable[Value]] = ()) -> Relation:
        row = frozenset([object()])
        return cls(values, row, [(row, identities(values)), *((identities(k), row) for k in keys)])

    def equate(self, left: Value, right: Value) -> None:
        one, other = identities([left]), identities([right])
        self.dependencies += [(one, other), (other, one)]

    def append(self, values: list[Value]) -> None:
        """Adds columns, and no rows."""
        self.values = [*self.values, *values]
        self.dependencies.append((self.row, identities(values)))

    def fixed_by(self, values: Iterable[Value]) -> set[object]:
        """The identities on which rows agree once they agree on these values."""
        known = set(identities(values))
        waiting = self.dependencies
        while True:
            blocked = []
            for given, follows in waiting:
                if given <= known:
                    known |= follows
                else:
                    blocked.append((given, follows))
            if len(blocked) == len(waiting):
                return known
            waiting = blocked

    def pick(self, order: Iterable[Value], doubt: str) -> None:
        """Some rows are picked by an order, so what differs between rows that tie is in doubt."""
        fixed = self.fixed_by(order)
        self.values = [v if v.identity in fixed else v.doubted(doubt) for v in self.values]

    def is_key(self, values: Iterable[Value]) -> bool:
        return self.row <= self.fixed_by(values)

    def smallest_key(self, positions: Sequence[int]) -> list[int] | None:
        """A key among these columns from which none can be dropped, favouring the first."""
        if not self.is_key(self.values[n] for n in positions):
            return None
        key: list[int] = []
        # The last column of the shortest run that completes the key is needed in it.
        while not self.is_key(self.values[n] for n in key):
            end = bisect_left(
                range(len(positions)),
                True,
                key=lambda end: self.is_key(self.values[n] for n in [*key, *positions[: end + 1]]),
            )
            key.append(positions[end])
        return sorted(key)

    def copy(self) -> Relation:
        """The same rows read once more, of which only the keys are remembered."""
        values = [value.fresh() for value in self.values]
        forward = range(len(values))
        keys = (self.smallest_key(forward), self.smallest_key(forward[::-1]))
        copy = Relation.of(values, ([values[n] for n in key] for key in keys if key is not None))
        position = {value.identity: n for n, value in enumerate(self.values)}
        if all(value.identity in position for value in self.sorted_by):
            copy.sorted_by = tuple(values[position[value.identity]] for value in self.sorted_by)
        return copy
