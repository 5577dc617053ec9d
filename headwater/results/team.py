"""Answers about people and settings."""

from __future__ import annotations

from headwater.results.base import Result


class MemberInfo(Result):
    id: str
    name: str
    email: str | None
    administrator: bool


class Members(Result):
    members: list[MemberInfo]


class SettingsInfo(Result):
    user_name: str
    keep_originals_mb: int
