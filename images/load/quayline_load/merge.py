"""Applies staged rows to a table that people may be reading.

Only the rows that differ are deleted, updated or inserted. TRUNCATE would show an empty table to a reader
with an older snapshot, and swapping tables would lose views, grants and foreign keys.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, NamedTuple

import psycopg
from psycopg import sql

from quayline.schema import Table
from quayline_load.connection import Session, listed

INCOMING = sql.Identifier("pg_temp", "incoming")
"""Whole rows that the table must hold."""
LEAVING = sql.Identifier("pg_temp", "leaving")
"""Keys that it must lose, unless they are incoming too."""


class Written(NamedTuple):
    added: int = 0
    changed: int = 0
    removed: int = 0

    def __str__(self) -> str:
        return f"{self.added:,} rows added, {self.changed:,} changed, {self.removed:,} removed"


@dataclass(frozen=True)
class Merge:
    session: Session
    table: Table

    @contextmanager
    def staging(self) -> Iterator[None]:
        """Provides INCOMING and LEAVING. If the block fails, all that it wrote is undone."""
        with self.session.connection.transaction():
            self._run(
                "CREATE TABLE {incoming} AS SELECT {columns} FROM {table} WITH NO DATA;"
                "CREATE TABLE {leaving} AS SELECT {key} FROM {table} WITH NO DATA"
            )
            yield
            self._run("DROP TABLE {incoming}, {leaving}")

    def replace_all(self) -> Written:
        self._run("ANALYZE {incoming} ({key})")
        removed = self._run(
            "DELETE FROM {table} AS held "
            "WHERE NOT EXISTS (SELECT FROM {incoming} AS fresh WHERE ({fresh_key}) = ({held_key}))"
        )
        return self._upsert(removed.rowcount)

    def replace_some(self) -> Written:
        with self._by_index():
            removed = self._run(
                "DELETE FROM {table} AS held USING (TABLE {leaving} EXCEPT SELECT {key} FROM {incoming}) "
                "AS fresh WHERE ({fresh_key}) = ({held_key})"
            )
            return self._upsert(removed.rowcount)

    def measure_all(self) -> tuple[int, Decimal]:
        """The table's row count and total."""
        [(count, total)] = self._run("SELECT count(*), coalesce(sum({total}), 0) FROM {table}")
        return count, total

    def measure_incoming(self) -> tuple[int, Decimal]:
        """The same, for just those of its rows whose keys are incoming."""
        with self._by_index():
            [(count, total)] = self._run(
                "SELECT count(*), coalesce(sum({total}), 0) FROM {table} "
                "WHERE ({key}) IN (SELECT {key} FROM {incoming})"
            )
        return count, total

    def _upsert(self, removed: int) -> Written:
        changed = self._run(
            "UPDATE {table} AS held SET ({columns}) = ROW({fresh_columns}) FROM {incoming} AS fresh "
            "WHERE ({fresh_key}) = ({held_key}) AND ({fresh_columns}) IS DISTINCT FROM ({held_columns})"
        )
        added = self._run(
            "INSERT INTO {table} ({columns}) SELECT {columns} FROM {incoming} AS fresh "
            "WHERE NOT EXISTS (SELECT FROM {table} AS held WHERE ({fresh_key}) = ({held_key}))"
        )
        return Written(added.rowcount, changed.rowcount, removed)

    @contextmanager
    def _by_index(self) -> Iterator[None]:
        """Left to itself the planner would often read the whole table, whose size is the history's."""
        self._run("SET LOCAL enable_hashjoin = off; SET LOCAL enable_mergejoin = off")
        self._run("SET LOCAL enable_material = off")
        yield
        self._run("RESET enable_hashjoin; RESET enable_mergejoin; RESET enable_material")

    def _run(self, template: str) -> psycopg.Cursor[tuple[Any, ...]]:
        table = self.table
        return self.session.run(
            template,
            table=self.session.name(table.name),
            incoming=INCOMING,
            leaving=LEAVING,
            total=sql.Identifier(table.total_column) if table.total_column else 0,
            key=listed(table.key),
            held_key=listed(table.key, "held"),
            fresh_key=listed(table.key, "fresh"),
            columns=listed(table.names),
            held_columns=listed(table.names, "held"),
            fresh_columns=listed(table.names, "fresh"),
        )
