"""A question as SQL. Each dataset is aggregated apart, then matched, and then come the ratios."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from lineage.bound import Clock, Field, MetricName, Path, Phrase, Term
from lineage.metrics.fields import missing_column, require_dataset, require_field, require_route
from lineage.metrics.formulas import Formula, expanded, formula
from lineage.metrics.phrases import Call
from lineage.metrics.questions import Question
from lineage.metrics.terms import DATES, field_for, require_date
from lineage.metrics.viewpoint import Viewpoint
from lineage.relationships import join_condition, pair_columns
from store.sql import literal, quote
from store.structure import fold


@dataclass(frozen=True, slots=True)
class Compiled:
    """A statement that gives the groupings and then the metrics, and its datasets' ids by name."""

    sql: str
    tables: dict[str, str]


@dataclass(frozen=True, slots=True)
class Parts:
    """A plain metric taken apart: `SELECT {aggregate} {source} WHERE {condition}` is its value."""

    # Each dataset's id, by the name that it is read under, and by each alias (which is quoted).
    tables: dict[str, str]
    aliases: dict[str, str]
    base: str
    # FROM and the LEFT JOINs, which give exactly one row for each row of `base`.
    source: str
    condition: str
    aggregate: str
    # For a sum or a count, what one row adds. NULL adds nothing.
    contribution: str | None


class _Side:
    """One pass over one dataset, joined to as much of what it points at as gets named."""

    def __init__(self, viewpoint: Viewpoint, leaf: Formula) -> None:
        self._viewpoint, self._scope, self._leaf = viewpoint, viewpoint.scope, leaf
        require_dataset(self._scope, leaf.root)
        self.base = quote(self._scope.name(leaf.root))
        self.aliases = {self.base: leaf.root}
        self._by_path: dict[Path, str] = {(): self.base}
        self._joins: list[str] = []

    @property
    def source(self) -> str:
        return " ".join([f"FROM {self.base}", *self._joins])

    @property
    def tables(self) -> dict[str, str]:
        return {self._scope.name(id_): id_ for id_ in self.aliases.values()}

    def sql(self, phrase: Phrase) -> str:
        return _sql(self._viewpoint, phrase, self._term)

    def condition(self, more: Sequence[Phrase]) -> str:
        return " AND ".join(self.sql(p) for p in (self._leaf.body.where, *more) if p) or "TRUE"

    def _term(self, term: Term | MetricName) -> str:
        assert isinstance(term, Term)
        field = field_for(self._scope, term, self._leaf)
        require_route(self._scope, field)
        # An earlier data version still has a column that was removed since.
        stored = self._viewpoint.stored(field.dataset)
        column = stored.structure.by_id.get(field.column)
        if column is None:
            require_field(self._scope, field)
            raise missing_column(self._scope, field, f" in data version {stored.version}")
        sql = f"{self._alias(field)}.{quote(column.name)}"
        if column.type.empty and field.type != "text":
            # Nothing had arrived yet to show its type.
            sql = f"{sql}::{require_field(self._scope, field).type.sql}"
        if term.grain:
            if column.type.name not in DATES:
                require_date(self._scope, field)
            return f"date_trunc('{term.grain}', {sql}{'::DATE' * column.type.empty})::DATE"
        return sql

    def _alias(self, field: Field) -> str:
        for length, (own, hop) in enumerate(field.hops(), 1):
            if (path := field.path[:length]) not in self._by_path:
                name, stored = self._scope.name(hop.dataset), self._viewpoint.stored
                taken = quote(fold(name)) in map(fold, self.aliases)
                alias = quote(f"{name}:{len(self.aliases)}" if taken else name)
                pairs = pair_columns(
                    stored(own).structure, hop, stored(hop.dataset).structure, name
                )
                on = join_condition(pairs, self._by_path[path[:-1]], alias)
                self._joins.append(f"LEFT JOIN {quote(name)} AS {alias} ON {on}")
                self._by_path[path], self.aliases[alias] = alias, hop.dataset
        return self._by_path[field.path]


def parts_of(viewpoint: Viewpoint, leaf: Formula, where: Sequence[Phrase] = ()) -> Parts:
    side = _Side(viewpoint, leaf)
    aggregate, condition = side.sql(leaf.body.expression), side.condition(where)
    call = Call.of(aggregate)
    contribution = call.contribution if call else None
    return Parts(
        side.tables, side.aliases, side.base, side.source, condition, aggregate, contribution
    )


def compile_question(viewpoint: Viewpoint, question: Question) -> Compiled:
    scope = viewpoint.scope
    formulas = expanded(scope, question.metrics)
    # No dataset's name holds a colon, so none of these can hide one.
    columns = {each.key: f'"metric:{number}"' for number, each in enumerate(formulas)}
    groups = [f'"by:{number}"' for number in range(len(question.by))]
    passes: dict[object, list[Formula]] = {}
    for each in formulas:
        if each.body.dataset:
            passes.setdefault((each.root, each.body.where, each.body.date), []).append(each)

    tables, selects, matched = dict[str, str](), [], list(groups)
    for number, together in enumerate(passes.values()):
        side = _Side(viewpoint, together[0])
        outputs = [f"{side.sql((t,))} AS {g}" for t, g in zip(question.by, groups, strict=True)]
        values = {columns[each.key]: side.sql(each.body.expression) for each in together}
        outputs += [*(f"{sql} AS {column}" for column, sql in values.items()), f"{number} AS side"]
        condition = side.condition(question.where)
        selects.append(
            f"SELECT {', '.join(outputs)} {side.source} WHERE {condition}{_group_by(groups)}"
        )
        # A group that one side lacks has that side's value over no rows: 0 for a count.
        matched += [
            f"CASE WHEN bool_or(side = {number}) THEN any_value({column}) "
            f"ELSE (SELECT {sql} {side.source} WHERE false) END AS {column}"
            for column, sql in values.items()
        ]
        tables |= side.tables

    steps = [" UNION ALL BY NAME ".join(selects)]
    if len(selects) > 1:
        steps.append(f'SELECT {", ".join(matched)} FROM "step:0"{_group_by(groups)}')

    def column_of(name: Term | MetricName) -> str:
        assert isinstance(name, MetricName)
        return columns[formula(scope, name.metric).key]

    for each in formulas:
        if each.body.dataset is None:
            sql = _sql(viewpoint, each.body.expression, column_of)
            steps.append(f'SELECT *, {sql} AS {columns[each.key]} FROM "step:{len(steps) - 1}"')
    named = ", ".join(f'"step:{number}" AS ({sql})' for number, sql in enumerate(steps))
    wanted = ", ".join([*groups, *(columns[each.key] for each in question.metrics)])
    order = f" ORDER BY {', '.join(groups)}" if groups else ""
    return Compiled(f'WITH {named} SELECT {wanted} FROM "step:{len(steps) - 1}"{order}', tables)


def compile_values(viewpoint: Viewpoint, term: Term, leaves: Sequence[Formula]) -> Compiled:
    """The distinct values that a term takes in the rows that some metrics count."""
    tables, selects = dict[str, str](), []
    for leaf in leaves:
        side = _Side(viewpoint, leaf)
        value, condition = side.sql((term,)), side.condition(())
        selects.append(f"SELECT DISTINCT {value} AS value {side.source} WHERE {condition}")
        tables |= side.tables
    return Compiled(f"FROM ({' UNION '.join(dict.fromkeys(selects))}) ORDER BY 1", tables)


def _group_by(groups: Sequence[str]) -> str:
    return f" GROUP BY {', '.join(str(n + 1) for n in range(len(groups)))}" if groups else ""


def _sql(viewpoint: Viewpoint, phrase: Phrase, name: Callable[[Term | MetricName], str]) -> str:
    now = viewpoint.now
    clocks = {
        "date": now.date(),
        "time": now.time(),
        "timestamp": now.replace(tzinfo=None),
        "timestamptz": now,
    }

    def sql(part: str | Term | MetricName | Clock) -> str:
        if isinstance(part, str):
            return part
        return f"({literal(clocks[part.reads]) if isinstance(part, Clock) else name(part)})"

    return f"({''.join(map(sql, phrase))})"
