"""Headwater, delta-rs and DuckLake behind the same six calls. Versions count loads from 0.

The peers are told the columns' types, and write only the rows that changed, through MERGE.
"""

from __future__ import annotations

from pathlib import Path

import polars as pl

from benchmarks.workload import KEY, SCHEMA

VALUES = [name for name in SCHEMA if name != KEY]
AGGREGATE = "SELECT region, sum(amount) AS total FROM {} GROUP BY region"
DIFFERS = " OR ".join(f"(target.{name} IS DISTINCT FROM source.{name})" for name in VALUES)


class Headwater:
    def __init__(self, folder: Path) -> None:
        from headwater import Workspace

        self.ws = Workspace.open(folder)

    def first_load(self, file: Path) -> None:
        self.ws.load("orders", file, key=[KEY])

    def reload(self, file: Path) -> None:
        self.ws.load("orders", file, mode="replace")

    def upsert(self, file: Path) -> None:
        self.ws.load("orders", file, mode="upsert")

    def amounts_of(self, key: str, last: int) -> list[object]:
        return [v.values["amount"] for v in self.ws.row_history("orders", {KEY: key}).versions]

    def aggregate(self, version: int) -> pl.DataFrame:
        return self.ws.query(AGGREGATE.format("orders"), versions={"orders": version + 1}).frame

    def diff(self, old: int, new: int) -> pl.DataFrame:
        return self.ws.diff("orders", old + 1, new + 1).frame


class Delta:
    """With its change data feed on, which is its fastest way to a history and to a diff."""

    def __init__(self, folder: Path) -> None:
        import deltalake

        self.deltalake, self.folder = deltalake, folder

    def first_load(self, file: Path) -> None:
        feed = {"delta.enableChangeDataFeed": "true"}
        rows = pl.read_csv(file, schema=SCHEMA)
        self.deltalake.write_deltalake(self.folder, rows, configuration=feed)
        self.table = self.deltalake.DeltaTable(self.folder)

    def reload(self, file: Path) -> None:
        self._merge(file).when_not_matched_by_source_delete().execute()

    def upsert(self, file: Path) -> None:
        self._merge(file).execute()

    def amounts_of(self, key: str, last: int) -> list[object]:
        feed = pl.DataFrame(self.table.load_cdf(0, last, predicate=f"{KEY} = '{key}'").read_all())
        kept = feed.filter(pl.col(KEY) == key, pl.col("_change_type") != "update_preimage")
        return kept.sort("_commit_version")["amount"].to_list()

    def aggregate(self, version: int) -> pl.DataFrame:
        rows = pl.scan_delta(str(self.folder), version=version)
        return rows.group_by("region").agg(total=pl.col("amount").sum()).collect()

    def diff(self, old: int, new: int) -> pl.DataFrame:
        feed = pl.DataFrame(self.table.load_cdf(old + 1, new).read_all()).lazy()
        leaving = pl.col("_change_type").is_in(["update_preimage", "delete"])
        feed = feed.sort("_commit_version", ~leaving)
        before = feed.unique(KEY, keep="first").filter(leaving).select(*SCHEMA)
        after = feed.unique(KEY, keep="last").filter(~leaving).select(*SCHEMA)
        differs = pl.any_horizontal(pl.col(n).ne_missing(pl.col(f"{n}_right")) for n in VALUES)
        return before.join(after, on=KEY, how="full", coalesce=True).filter(differs).collect()

    def _merge(self, file: Path):
        rows = pl.read_csv(file, schema=SCHEMA)
        on = f"target.{KEY} = source.{KEY}"
        merge = self.table.merge(rows, on, source_alias="source", target_alias="target")
        return merge.when_matched_update_all(DIFFERS).when_not_matched_insert_all()


class DuckLake:
    TYPES = "{order_date: 'DATE', amount: 'DECIMAL(18, 2)'}"

    def __init__(self, folder: Path) -> None:
        import duckdb
        from duckdb_extensions import import_extension

        import_extension("ducklake")
        self.db = duckdb.connect()
        self.db.execute(f"ATTACH 'ducklake:{folder}/lake.ducklake' AS lake; USE lake")
        self.snapshots: list[int] = []

    def first_load(self, file: Path) -> None:
        self._commit(f"CREATE TABLE orders AS FROM {self._csv(file)}")

    def reload(self, file: Path) -> None:
        # A MERGE here takes only one UPDATE or DELETE, so the removals are a second statement.
        self._commit(
            f"{self._merge('sent')}; "
            f"DELETE FROM orders WHERE {KEY} NOT IN (SELECT {KEY} FROM sent)",
            before=f"CREATE OR REPLACE TEMP TABLE sent AS FROM {self._csv(file)};",
        )

    def upsert(self, file: Path) -> None:
        self._commit(self._merge(self._csv(file)))

    def amounts_of(self, key: str, last: int) -> list[object]:
        changes = f"lake.table_changes('orders', {self.snapshots[0]}, {self.snapshots[last]})"
        found = self.db.sql(
            f"FROM {changes} WHERE {KEY} = '{key}' AND change_type <> 'update_preimage' "
            "ORDER BY snapshot_id"
        )
        return found.pl()["amount"].to_list()

    def aggregate(self, version: int) -> pl.DataFrame:
        return self.db.sql(AGGREGATE.format(self._at(version))).pl()

    def diff(self, old: int, new: int) -> pl.DataFrame:
        both = (
            f"(FROM {self._at(old)}) target FULL JOIN (FROM {self._at(new)}) source USING ({KEY})"
        )
        return self.db.sql(f"FROM {both} WHERE {DIFFERS}").pl()

    def _at(self, version: int) -> str:
        return f"orders AT (VERSION => {self.snapshots[version]})"

    def _csv(self, file: Path) -> str:
        return f"read_csv('{file}', types = {self.TYPES})"

    def _merge(self, source: str) -> str:
        return (
            f"MERGE INTO orders target USING {source} source USING ({KEY}) "
            f"WHEN MATCHED AND ({DIFFERS}) THEN UPDATE WHEN NOT MATCHED THEN INSERT"
        )

    def _commit(self, sql: str, before: str = "") -> None:
        self.db.execute(f"{before} BEGIN; {sql}; COMMIT")
        self.snapshots.append(self.db.sql("FROM lake.current_snapshot()").fetchall()[0][0])


CONTENDERS = {"Headwater": Headwater, "delta-rs": Delta, "DuckLake": DuckLake}
