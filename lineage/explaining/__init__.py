"""Why a number changed: the steps that moved a metric, and the rows that each step opens to."""

from lineage.explaining.contributions import Contributions, contributions
from lineage.explaining.spans import Span, spans
from lineage.explaining.steps import Move, Reading, moves
from lineage.explaining.subject import Subject

__all__ = [
    "Contributions",
    "Move",
    "Reading",
    "Span",
    "Subject",
    "contributions",
    "moves",
    "spans",
]
