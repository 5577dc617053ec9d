"""The names that DuckDB itself has taken, asked for once."""

from functools import cache

from store.sql.engines import fileless


@cache
def aggregate_names() -> frozenset[str]:
    return _words("SELECT function_name FROM duckdb_functions() WHERE function_type = 'aggregate'")


@cache
def catalog_views() -> frozenset[str]:
    return _words("SELECT view_name FROM duckdb_views() WHERE schema_name <> 'information_schema'")


@cache
def reserved_words() -> frozenset[str]:
    return _words(
        "SELECT upper(keyword_name) FROM duckdb_keywords() WHERE keyword_category <> 'unreserved'"
    )


def _words(query: str) -> frozenset[str]:
    with fileless() as connection:
        return frozenset(word for (word,) in connection.execute(query).fetchall())
