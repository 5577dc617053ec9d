"""The life of a metric's version: draft, certified, retired."""

from __future__ import annotations

from lineage.defining import refuse_loop
from lineage.metrics import Question, expanded, formula
from lineage.records import Approval, Definition, Retirement
from lineage.scope import Scope
from lineage.usages.metrics import check_question
from store.errors import HeadwaterError
from store.records import StructureVersion


def stage_approval(scope: Scope, id_: str, version: int | None = None) -> Scope:
    """Puts a metric's newest version in force, or a numbered one that is newer than the last."""
    newest, previous = scope.state.count(Definition, id_), scope.state.latest(Approval, id_)
    approved, name = formula(scope, id_, newest if version is None else version), scope.name(id_)
    if retirement_of(scope, id_, approved.version):
        raise HeadwaterError(
            f"Version {approved.version} of {name} was retired. Save it again as a new version."
        )
    if previous and previous.definition_version == approved.version:
        return scope
    if previous and previous.definition_version > approved.version:
        raise HeadwaterError(
            f"Version {previous.definition_version} of {name} is in force, and is newer. "
            f"To go back, save the definition of version {approved.version} again."
        )
    refuse_loop(scope, id_, approved.body.inputs)
    check_question(scope, Question((approved,)))
    read = (
        i for each in expanded(scope, [approved]) if each.body.dataset for i in each.body.inputs
    )
    approval = Approval(
        item=id_,
        version=scope.state.count(Approval, id_) + 1,
        definition_version=approved.version,
        structures={dataset: scope.state.count(StructureVersion, dataset) for dataset in read},
    )
    return scope.plus([approval])


def stage_retirement(scope: Scope, id_: str, reason: str, version: int | None = None) -> Scope:
    """Marks the version in force, or a numbered one, as no longer to be relied on."""
    if not reason.strip():
        raise HeadwaterError("Retiring a metric needs a reason, which its readers will see.")
    retired = formula(scope, id_, version).version
    if retirement_of(scope, id_, retired):
        raise HeadwaterError(f"Version {retired} of {scope.name(id_)} is retired already.")
    number = scope.state.count(Retirement, id_) + 1
    return scope.plus(
        [Retirement(item=id_, version=number, definition_version=retired, reason=reason.strip())]
    )


def approval_of(scope: Scope, id_: str, version: int) -> Approval | None:
    latest = scope.state.latest(Approval, id_)
    if latest is None or latest.definition_version == version:
        return latest
    approvals = scope.state.versions(Approval, id_)
    return next((each for each in approvals if each.definition_version == version), None)


def retirement_of(scope: Scope, id_: str, version: int) -> Retirement | None:
    if id_ not in scope.state.every(Retirement):
        return None
    retirements = scope.state.versions(Retirement, id_)
    return next((each for each in retirements if each.definition_version == version), None)


def waiting_draft(scope: Scope, id_: str) -> int | None:
    """The newest version, if it has been neither approved nor retired."""
    newest, approval = scope.state.count(Definition, id_), scope.state.latest(Approval, id_)
    approved = approval is not None and approval.definition_version == newest
    return None if approved or retirement_of(scope, id_, newest) else newest
