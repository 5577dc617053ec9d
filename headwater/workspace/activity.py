"""`ws.activity`: what has happened, and what needs someone's attention."""

from __future__ import annotations

from headwater.describe.activity import happening
from headwater.describe.items import Standing, ref
from headwater.results.lineage import Activity, Concern, Concerns
from headwater.workspace.door import At, Calls, operation
from headwater.workspace.reading import require_count


class ActivityCalls(Calls):
    @operation("read")
    def recent(self, limit: int = 20, until: At = None) -> Activity:
        """The latest snapshots, or those up to `until`, as sentences."""
        require_count("limit", limit)
        state = self._door.scope(until).state
        snapshots = state.log.snapshots(range(state.number, max(state.number - limit, 0), -1))
        return Activity(events=[happening(self._door.scope(s.number), s) for s in snapshots])

    @operation("read")
    def concerns(self) -> Concerns:
        """The items that are failed, broken or behind, and why."""
        scope = self._door.scope()
        standing = Standing(scope)
        items = [
            Concern(
                **dict(ref(scope, id_)),
                status=standing.status(scope.item(id_)),
                reason=standing.problem(id_) or "",
            )
            for id_ in standing.troubled()
        ]
        return Concerns(items=sorted(items, key=lambda item: (item.status == "behind", item.name)))
