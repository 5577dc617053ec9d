"""Workspace, the one door: pages, the command line and scripts all come through it."""

from __future__ import annotations

import re
from dataclasses import replace
from os import PathLike
from pathlib import Path

from headwater.results.team import MemberInfo
from headwater.team import Member
from headwater.workspace.activity import ActivityCalls
from headwater.workspace.datasets import Datasets
from headwater.workspace.defining import Defining
from headwater.workspace.definitions import DefinitionCalls
from headwater.workspace.door import Door, file_refusal, operation
from headwater.workspace.evidence import Evidence
from headwater.workspace.explaining import Explaining
from headwater.workspace.exploring import Exploring
from headwater.workspace.loading import Loading
from headwater.workspace.measuring import Measuring
from headwater.workspace.metrics import MetricCalls
from headwater.workspace.reading import Reading
from headwater.workspace.reports import ReportCalls
from headwater.workspace.settings import SettingsCalls, member_info
from headwater.workspace.tracing import Tracing
from headwater.workspace.uploads import Uploads
from headwater.workspace.views import ViewCalls
from lineage.ledger import CATALOG, Ledger
from lineage.records import new_id
from store.errors import HeadwaterError, NotFoundError
from store.records import Channel

__all__ = ["Workspace"]


class Workspace(Loading, Reading, Defining, Exploring, Measuring, Explaining, Tracing, Evidence):
    """A workspace as one member has it. The everyday calls are its own; the rest are grouped."""

    def __init__(self, door: Door) -> None:
        super().__init__(door)
        self.activity = ActivityCalls(door)
        self.datasets = Datasets(door)
        self.definitions = DefinitionCalls(door)
        self.metrics = MetricCalls(door)
        self.reports = ReportCalls(door)
        self.settings = SettingsCalls(door)
        self.uploads = Uploads(door)
        self.views = ViewCalls(door)

    @classmethod
    def open(
        cls, folder: str | PathLike[str], *, create: bool = True, channel: Channel = "script"
    ) -> Workspace:
        """Opens a folder as the local administrator. `channel` is how its loads come in."""
        path = Path(folder).expanduser().absolute()
        if not create and not (path / CATALOG).is_file():
            raise NotFoundError(
                f"There is no workspace in {path}. Name one with --workspace, or load a file first."
            )
        try:
            path.mkdir(parents=True, exist_ok=True)
            return cls(Door(Ledger(path), channel))
        except OSError as error:
            raise file_refusal(error) from error

    @operation("administer")
    def add_member(self, email: str, name: str) -> MemberInfo:
        """Adds a member, or changes their name. Their past loads keep the name they had."""
        email, name, entries = email.strip(), name.strip(), self._door.ledger.catalog.entries
        if not re.fullmatch(r"[^@\s]+@[^@\s]+", email) or not name:
            raise HeadwaterError("A member needs a name, and an email such as ada@example.com.")
        known = entries.get(Member, email.lower())
        member = known or Member(id=email.lower(), person_id=new_id(), name=name, email=email)
        member = member.model_copy(update={"name": name})
        entries.put(member)
        return member_info(member)

    @operation("administer")
    def acting_as(self, email: str) -> Workspace:
        """This workspace as a member has it. A write names them, and records the administrator."""
        door = self._door
        member = door.member(email.strip().lower())
        return Workspace(replace(door, member_id=member.id, behind=door.behind or door.member_id))
