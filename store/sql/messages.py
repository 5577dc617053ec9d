"""DuckDB's errors, as refusals that point into the text that the user wrote."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from store.errors import SqlError
from store.sql.text import Edit, edited

# Hints about settings and extensions, which a guarded statement cannot act on.
_ENGINE_ADVICE = re.compile(
    r"\s*(\n\s*LINE \d+:|Stack Trace:|Possible solutions:|This error signals an assertion"
    r"|Please try installing|Use \"SET |Use SET ).*",
    re.DOTALL,
)


@dataclass(frozen=True, slots=True)
class Source:
    """A user's text, and what was inserted into it before DuckDB saw it."""

    written: str
    insertions: tuple[Edit, ...] = ()

    @property
    def text(self) -> str:
        return edited(self.written, self.insertions)

    def between(self, before: str, after: str) -> Source:
        end = len(self.written.encode())
        return Source(self.written, (Edit(0, 0, before), *self.insertions, Edit(end, end, after)))

    def written_position(self, position: int) -> int:
        """Where a byte of `text` stands in what was written."""
        for start, _, inserted in sorted(self.insertions, key=lambda edit: edit.start):
            if position > start:
                position = max(start, position - len(inserted.encode()))
        return position

    def error(self, message: str, position: int | None = None) -> SqlError:
        """A refusal at a byte of `text`, given as a line and column of what was written."""
        if position is None or position > len(self.text.encode()):
            return SqlError(message)
        before = self.written.encode()[: self.written_position(position)]
        lines = re.split(r"\r\n?|\n", before.decode(errors="ignore"))
        return SqlError(message, len(lines), len(lines[-1]) + 1)

    def reported(self, report: Mapping[str, Any]) -> SqlError:
        """The refusal for an error that DuckDB described in JSON."""
        message = report.get("error_message") or report["exception_message"]
        message = _ENGINE_ADVICE.sub("", message).strip()
        message = message.replace("Candidate bindings:", "Did you mean:")
        message = message.replace("Values list ", "Table ")
        position = int(report["position"]) if "position" in report else None
        return self.error(message[:1].upper() + message[1:], position)


def report_of(error: Exception) -> dict[str, Any]:
    """The fields of an error that DuckDB raised, as in `Binder Error: {...}`."""
    head, found, rest = str(error).partition(" Error: ")
    try:
        return dict(json.loads(rest))
    except (ValueError, TypeError):
        return {"exception_message": rest if found else head}
