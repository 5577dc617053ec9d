"""The input rows behind the rows of one statement, found by rewriting it on demand.

The wanted rows are pushed backwards, one query at a time: each is run again with extra columns
that say which rows of its sources a row came from. All the steps make one statement.
"""

from lineage.rewriting.tracing import Behind, rows_behind

__all__ = ["Behind", "rows_behind"]
