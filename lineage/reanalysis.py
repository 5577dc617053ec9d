"""Works out the cached links again, in the background. No definition changes."""

from __future__ import annotations

import threading
import time
from queue import SimpleQueue

from filelock import Timeout

from lineage.columns import CACHE_FOLDER, column_lineage
from lineage.ledger import Ledger
from lineage.scope import Scope
from lineage.usages import problem_of
from store.catalog import Entry
from store.errors import HeadwaterError

_LOCK = "lineage"
_SECONDS_BETWEEN_REPORTS = 0.2


class Reanalysis(Entry):
    """The latest run's progress. It is in the catalog, so that every process sees it."""

    entry_kind = "reanalysis"

    id: str = "latest"
    running: bool = False
    done: int = 0
    total: int = 0
    failed: tuple[str, ...] = ()


def progress_of(ledger: Ledger) -> Reanalysis:
    run = ledger.catalog.entries.get(Reanalysis, "latest") or Reanalysis()
    if not run.running:
        return run
    try:
        with ledger.files.lock(_LOCK).acquire(blocking=False):
            # It has just finished, or its process died.
            run = ledger.catalog.entries.get(Reanalysis, "latest") or run
            return run.model_copy(update={"running": False})
    except Timeout:
        return run


def pending(ledger: Ledger) -> int:
    """How many items a run that is under way has yet to reach."""
    run = progress_of(ledger)
    return run.total - run.done if run.running else 0


def start(ledger: Ledger) -> threading.Thread:
    """Returns once the run is under way. Refused while another is."""
    started: SimpleQueue[bool] = SimpleQueue()

    def work() -> None:
        try:
            # Long enough to outlast a look at the progress.
            with ledger.files.lock(_LOCK).acquire(timeout=0.05):
                scope = ledger.scope()
                ledger.catalog.entries.put(
                    Reanalysis(running=True, total=len(scope.links.upstream))
                )
                started.put(True)
                _run(ledger, scope)
        except Timeout:
            pass
        finally:
            started.put(False)

    thread = threading.Thread(target=work, name="rebuild-lineage")
    thread.start()
    if not started.get():
        raise HeadwaterError("Lineage is being rebuilt already. Wait for that to finish.")
    return thread


def _run(ledger: Ledger, scope: Scope) -> None:
    ids, failed, reported = list(scope.links.upstream), [], time.monotonic()
    scope.files.drop_cached(CACHE_FOLDER)
    scope.memo.clear()
    scope.notes.clear()
    for done, id_ in enumerate(ids, 1):
        problem_of(scope, id_)
        if (lineage := column_lineage(scope, id_)) and not lineage.analysis.complete:
            failed.append(id_)
        if time.monotonic() - reported > _SECONDS_BETWEEN_REPORTS:
            ledger.catalog.entries.put(Reanalysis(running=True, done=done, total=len(ids)))
            reported = time.monotonic()
    ledger.catalog.entries.put(Reanalysis(done=len(ids), total=len(ids), failed=tuple(failed)))
