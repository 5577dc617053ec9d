"""The number that is being explained, held so that it means the same at every snapshot."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from lineage.bound import Clock, Phrase
from lineage.metrics import Viewpoint, bind_condition, expanded, formula, value, value_or_none
from lineage.records import Item
from lineage.scope import Scope
from store.errors import HeadwaterError, NotFoundError


@dataclass(frozen=True, slots=True)
class Subject:
    """A metric and a filter, in ids. The clock stands at `now`, so no load is blamed for it."""

    metric: str
    where: Phrase
    now: datetime

    @classmethod
    def bind(cls, name: str, where: str | None, ends: Sequence[Scope], now: datetime) -> Subject:
        """Names may be today's, or those of either end. `ends` has the later one first."""
        today = ends[0].now()
        found = (scope.named(name.removeprefix("metric:"), "metric") for scope in (today, *ends))
        id_ = (next(filter(None, found), None) or today.find(name, "metric", deleted=True)).item
        if not where or not where.strip():
            return cls(id_, (), now)
        errors = []
        for scope in (ends[0], last_alive(today, id_), *ends[1:]):
            if not exists(scope, id_):
                continue
            try:
                subject = cls(id_, bind_condition(scope, id_, where), now)
            except NotFoundError as error:
                errors.append(error)
                continue
            subject._refuse_faulty_filter(scope)
            return subject
        raise errors[0]

    def seen_from(self, scope: Scope) -> Viewpoint:
        return Viewpoint.of(scope, self.now)

    def reads_clock(self, scope: Scope) -> bool:
        try:
            bodies = [each.body for each in expanded(scope, [formula(scope, self.metric)])]
        except HeadwaterError:
            return False
        phrases = [self.where, *(p for body in bodies for p in (body.expression, body.where))]
        return any(isinstance(part, Clock) for phrase in phrases for part in phrase)

    def _refuse_faulty_filter(self, scope: Scope) -> None:
        """Otherwise a slip in the filter would pass for a metric that was broken all along."""
        try:
            value(self.seen_from(scope), self.metric, self.where)
        except NotFoundError:
            return
        except HeadwaterError:
            if value_or_none(self.seen_from(scope), self.metric) is not None:
                raise


def exists(scope: Scope, id_: str) -> bool:
    item = scope.state.latest(Item, id_)
    return item is not None and not item.deleted


def last_alive(scope: Scope, id_: str) -> Scope:
    """Today, or the moment before an item was deleted."""
    item = scope.now().item(id_)
    return scope.at(item.snapshot - 1) if item.deleted else scope.now()
