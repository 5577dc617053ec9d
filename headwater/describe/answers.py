"""The answers to questions, with what a reader should know about the metrics in them."""

from __future__ import annotations

from collections.abc import Iterable

from headwater.describe.data import read_of
from headwater.results.base import Read
from headwater.results.metrics import MetricResult
from lineage.approving import approval_of, retirement_of
from lineage.bound import VALUE
from lineage.metrics import Formula, Question, Viewpoint, answer, expanded
from lineage.scope import Scope
from store.stored import Stored


def reads(scope: Scope, stored: Iterable[Stored]) -> tuple[Read, ...]:
    return tuple(read_of(scope, each) for each in stored)


def cautions(scope: Scope, metrics: Iterable[Formula]) -> list[str]:
    """A sentence for each draft and each retired version that these metrics rest on."""
    notes = []
    for each in expanded(scope, metrics):
        name = f"Version {each.version} of {scope.name(each.metric)}"
        if retirement := retirement_of(scope, *each.key):
            notes.append(f"{name} is retired: {retirement.reason}")
        elif not approval_of(scope, *each.key):
            notes.append(f"{name} is a draft, which nobody has approved.")
    return notes


def is_draft(scope: Scope, metric: Formula) -> bool:
    return any(not approval_of(scope, *each.key) for each in expanded(scope, [metric]))


def metric_result(viewpoint: Viewpoint, question: Question) -> MetricResult:
    scope, (metric,) = viewpoint.scope, question.metrics
    found = answer(viewpoint, question, [*(term.written for term in question.by), VALUE])
    return MetricResult(
        name=scope.name(metric.metric),
        frame=found.frame,
        value=None if question.by else found.frame.item(),
        read=reads(scope, found.read),
        metric_version=metric.version,
        draft=is_draft(scope, metric),
        notes=cautions(scope, [metric]),
        snapshot=viewpoint.data.state.number,
    )
