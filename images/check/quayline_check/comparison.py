"""A candidate beside what is published."""

from functools import lru_cache
from pathlib import Path

import pyarrow as pa

from quayline.arrow import arrow_schema, read_parquet
from quayline.candidates import Staged
from quayline.manifest import Manifest, Part
from quayline.schema import Table
from quayline.store import Store


class Comparison:
    def __init__(self, store: Store, staged: Staged, base: Manifest | None) -> None:
        self.dataset = store.dataset
        self.candidate = staged.candidate
        self.folder = staged.folder
        self.base = base
        # By its version, since `latest` may move meanwhile.
        self._base_folder = (
            store.releases / base.version if base and self.dataset.versioned else store.published
        )
        self._base_parts = {part.file: part for part in base.parts} if base else {}
        # Enough for a table and its predecessor, but not for every partition of a year.
        self._read = lru_cache(maxsize=8)(read_parquet)

    def table_of(self, part: Part) -> Table:
        return self.dataset.table(part.table)

    def published_part(self, part: Part) -> Part | None:
        return self._base_parts.get(part.file)

    def rows(self, part: Part) -> pa.Table:
        """The candidate's rows in this part. Columns with listed values are dictionaries."""
        return self._rows(self.folder, part)

    def published_rows(self, part: Part) -> pa.Table | None:
        """The rows that this part would replace."""
        return self._rows(self._base_folder, part) if part.file in self._base_parts else None

    def is_unchanged(self) -> bool:
        """Whether the values are those published, as they can be in other bytes from another library."""
        return all(self._has_same_values(part) for part in self.candidate.parts)

    def _has_same_values(self, part: Part) -> bool:
        old = self.published_part(part)
        if not old or old.rows != part.rows:
            return False
        if old.sha256 == part.sha256:
            return True
        new_rows, old_rows = self.rows(part), self._rows(self._base_folder, part)
        return old_rows.column_names == new_rows.column_names and all(
            old_rows[field.name].cast(field.type).equals(new_rows[field.name].cast(field.type))
            for field in arrow_schema(self.table_of(part))
        )

    def _rows(self, folder: Path, part: Part) -> pa.Table:
        return self._read(folder / part.file, self.table_of(part))
