"""Commands that export evidence and check it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from headwater.cli.common import command

if TYPE_CHECKING:
    from pydantic import BaseModel

    from headwater import Workspace


@command()
def verify(ws: Workspace) -> BaseModel:
    """Check every snapshot and stored file against its hash."""
    return ws.verify()
