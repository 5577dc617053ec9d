"""What each kind of item in the Usages lane must be able to do."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from lineage.analysis import Role
from lineage.bound import Body, Field
from lineage.metrics.fields import require_field
from lineage.records import Definition, Item
from lineage.scope import Scope
from lineage.specs import Kind, Spec
from store.records import Person

S = TypeVar("S", bound=Spec)


@dataclass(frozen=True, slots=True)
class Need:
    """What an item, or one cell of a report, cannot do without."""

    items: Sequence[str] = ()
    fields: Sequence[tuple[Field, Role]] = ()
    cell: int | None = None


class UsageKind(ABC, Generic[S]):
    @abstractmethod
    def bind(self, scope: Scope, id_: str, spec: S, by: Person) -> Body:
        """Binds a definition's names to ids, or refuses it."""

    @abstractmethod
    def editable(self, scope: Scope, definition: Definition) -> dict[str, object]:
        """The fields of its spec that hold names, in today's names."""

    @abstractmethod
    def needs(self, scope: Scope, definition: Definition) -> list[Need]:
        """Never refuses: what is broken still needs what it names."""

    def check(self, scope: Scope, definition: Definition) -> None:
        """Refuses if it can no longer be worked out, though the items that it uses can."""
        for need in self.needs(scope, definition):
            for field, _ in need.fields:
                require_field(scope, field)


def referred_to(scope: Scope, name: str, kind: Kind) -> Item:
    """A reference to an item that has been deleted since survives an edit, by its id."""
    return scope.find(name, kind, deleted=name.startswith("id:"))


def retyped(scope: Scope, fields: Sequence[tuple[Field, Role]]) -> bool:
    """Whether any of these columns has another type than it had. Refuses if one is gone."""
    types = [require_field(scope, field).type.name == field.type for field, _ in fields]
    return not all(types)
