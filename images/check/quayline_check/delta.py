"""The rows in which two versions of a table differ, which are all that a copy of it needs to catch up."""

from functools import reduce
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from numpy.typing import NDArray

from quayline.arrow import arrow_schema, write_parquet
from quayline.manifest import delta_files
from quayline.parallel import map_ahead
from quayline.schema import Table


def differing_rows(old: pa.Table, new: pa.Table, table: Table) -> tuple[pa.Table, pa.Table]:
    """The rows of each that the other lacks, or has with other values, in the columns that `old` has."""
    schema = pa.schema([arrow_schema(table).field(name) for name in old.column_names])
    versions = [(rows.select(schema.names), _years(rows, table)) for rows in (old, new)]

    # Year by year takes a fraction of the memory. A row that changes its year differs in any case.
    def of_year(year: int) -> tuple[pa.Table, pa.Table]:
        before, after = (rows.filter(years == year).combine_chunks() for rows, years in versions)
        places = pc.index_in(row_keys(after, table), row_keys(before, table))
        is_changed = np.array(places.is_null(), bool)
        for name in set(schema.names) - set(table.key):
            is_changed |= differs(before[name].take(places), after[name])
        is_gone = np.ones(len(before), bool)
        is_gone[np.asarray(places.fill_null(0))[~is_changed]] = False
        return before.filter(is_gone).cast(schema), after.filter(is_changed).cast(schema)

    present = np.flatnonzero(np.bincount(np.concatenate([years for _, years in versions]))).tolist()
    outgoing, incoming = zip(*map_ahead(of_year, present or [0]), strict=True)
    return pa.concat_tables(outgoing), pa.concat_tables(incoming)


def write_delta(folder: Path, table: Table, outgoing: pa.Table, incoming: pa.Table) -> None:
    keys_file, rows_file = delta_files(folder, table.name)
    pq.write_table(outgoing.select(table.key), keys_file, compression="zstd")
    write_parquet(rows_file, table, incoming)


def differs(old: pa.ChunkedArray, new: pa.ChunkedArray) -> NDArray[np.bool_]:
    """Null equals null, and nothing else."""
    if pa.types.is_list(old.type):
        # Arrow has no kernel that compares lists.
        return np.array([a != b for a, b in zip(old.to_pylist(), new.to_pylist(), strict=True)], bool)
    return np.array(pc.coalesce(pc.not_equal(old, new), pc.xor(old.is_null(), new.is_null())), bool)


def _years(rows: pa.Table, table: Table) -> NDArray[np.int16]:
    if not table.time_column:
        return np.zeros(len(rows), np.int16)
    return np.asarray(pc.year(rows[table.time_column]).cast(pa.int16()))


def row_keys(rows: pa.Table, table: Table) -> pa.ChunkedArray:
    texts = [rows[name].cast(pa.string()) for name in table.key]
    return reduce(lambda left, right: pc.binary_join_element_wise(left, right, "\0"), texts)
