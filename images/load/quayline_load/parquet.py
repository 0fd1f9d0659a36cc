"""Published Parquet files, read a batch at a time in the declared columns and types."""

import math
from collections.abc import Iterable, Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from quayline.arrow import arrow_schema
from quayline.errors import DataError
from quayline.schema import Table

BATCH_ROWS = 1 << 14


def read_batches(path: Path, table: Table) -> Iterator[pa.RecordBatch]:
    """A file from before a nullable column was declared has nulls in it."""
    schema = arrow_schema(table)
    with pq.ParquetFile(path, pre_buffer=False) as file:
        missing = [column for column in table.columns if column.name not in file.schema_arrow.names]
        if required := [column.name for column in missing if not column.nullable]:
            raise DataError(
                f"{path} was published by an earlier version, and lacks {', '.join(required)}. "
                "Run the whole pipeline, which publishes it again."
            )
        for batch in file.iter_batches(BATCH_ROWS, use_threads=False):
            for column in missing:
                batch = batch.append_column(column.name, pa.nulls(len(batch)))
            yield batch.select(table.names).cast(schema)


def pack_keys(path: Path, table: Table) -> bytes:
    """A file's key columns alone, as Parquet."""
    packed = pa.BufferOutputStream()
    with pq.ParquetFile(path) as file:
        pq.write_table(file.read(list(table.key)), packed, compression="zstd")
    return bytes(packed.getvalue())


def unpack_keys(packed: bytes) -> Iterator[pa.RecordBatch]:
    yield from pq.ParquetFile(pa.BufferReader(packed)).iter_batches(BATCH_ROWS)


def total_of(paths: Iterable[Path], column: str) -> tuple[float, float]:
    """The column's sum, and how far adding up floats may have moved it."""
    sums, sizes = [], []
    for path in paths:
        with pq.ParquetFile(path) as file:
            for batch in file.iter_batches(columns=[column]):
                for values in batch.columns:
                    floats = values.cast(pa.float64(), safe=False)
                    sums.append(pc.sum(floats, min_count=0).as_py())
                    sizes.append(pc.sum(pc.abs(floats), min_count=0).as_py())
    size = sum(sizes)
    return (math.fsum(sums), size * 1e-14) if math.isfinite(size) else (0, math.inf)
