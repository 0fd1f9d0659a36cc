"""What is published: the manifest that lists it, and how far `publish` has got."""

from datetime import datetime
from pathlib import Path

import msgspec

from quayline.files import read_json_if_present
from quayline.store import Store

MANIFEST = "manifest.json"


class Part(msgspec.Struct, frozen=True):
    """One Parquet file: a whole table, or one partition of it."""

    table: str
    partition: str
    """Empty for a whole table, else Hive folders such as `day=2026-01-31`. Their keys are never the
    names of columns, so each file is complete alone and every reader opens the folder."""
    sha256: str
    rows: int
    newest: str | None
    """The greatest value of the table's time column, in ISO form: the partition's watermark."""

    @property
    def file(self) -> str:
        return part_file(self.table, self.partition)


def part_file(table: str, partition: str) -> str:
    return f"{table}/{partition}/data.parquet" if partition else f"{table}.parquet"


def delta_files(release: Path, table: str) -> tuple[Path, Path]:
    """The keys to delete from the release before, and the rows then to insert, to get this one."""
    return release / f"{table}.outgoing.parquet", release / f"{table}.incoming.parquet"


class Manifest(msgspec.Struct, frozen=True):
    dataset: str
    version: str
    previous_version: str | None
    published_at: datetime
    fetch: int
    fetched_at: datetime
    source: str
    candidate: str
    parts: list[Part]

    def rows(self, table: str) -> int:
        return sum(part.rows for part in self.parts if part.table == table)

    def newest(self, table: str) -> str | None:
        return max((part.newest for part in self.parts if part.table == table and part.newest), default=None)


class Settled(msgspec.Struct, frozen=True):
    """The last candidate that `publish` saw through. It may be newer than the manifest's, because a
    candidate that equals what is published makes no new version."""

    fetch: int
    candidate: str
    version: str | None
    recipes: dict[str, str]


def manifest_path(store: Store) -> Path:
    return store.published / MANIFEST


def read_manifest(store: Store) -> Manifest | None:
    return read_json_if_present(manifest_path(store), Manifest)


def read_release(store: Store, version: str) -> Manifest | None:
    return read_json_if_present(store.releases / version / MANIFEST, Manifest)


def settled_path(store: Store) -> Path:
    return store.state / "settled.json"


def read_settled(store: Store) -> Settled | None:
    return read_json_if_present(settled_path(store), Settled)


def settled_fetch(store: Store) -> int:
    """Every fetch after this one is still to be published."""
    settled = read_settled(store)
    return settled.fetch if settled else 0


def published_fetch(store: Store) -> int:
    """The number of the last fetch that `publish` saw through, or 0."""
    return max((mark.fetch for mark in (read_manifest(store), read_settled(store)) if mark), default=0)


def is_superseded(store: Store, fetch: int) -> bool:
    return published_fetch(store) > fetch
