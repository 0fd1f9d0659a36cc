"""Leaves out the rows that two releases share, in memory that does not grow with their size."""

from collections.abc import Iterator
from functools import reduce
from itertools import zip_longest

import pyarrow as pa
import pyarrow.compute as pc

from quayline.arrow import arrow_schema
from quayline.schema import Table

MAX_WAITING_ROWS = 1 << 17


def differences(
    old: Iterator[pa.RecordBatch], new: Iterator[pa.RecordBatch], table: Table
) -> Iterator[tuple[pa.RecordBatch, pa.RecordBatch]]:
    """Yields the keys that may have left, and the rows that may be new or changed.

    Releases keep their rows in much the same order, so a row's twin is in the same batch or one nearby.
    A row whose twin is too far away is yielded on both sides, which costs time but changes nothing.
    """
    nothing = before = after = pa.RecordBatch.from_pylist([], arrow_schema(table))
    for old_batch, new_batch in zip_longest(old, new, fillvalue=nothing):
        before, after = pa.concat_batches([before, old_batch]), pa.concat_batches([after, new_batch])
        places = pc.index_in(_labels(after, table), _labels(before, table))
        paired, twins = after.filter(places.is_valid()), places.drop_null()
        yield nothing.select(table.key), paired.take(_differing(before.take(twins), paired))
        is_left = pc.inverse_permutation(twins, max_index=len(before)).is_null()[: len(before)]
        before, after = before.filter(is_left), after.filter(places.is_null())
        if len(before) + len(after) > MAX_WAITING_ROWS:
            yield before.select(table.key), after
            before = after = nothing
    yield before.select(table.key), after


def _labels(rows: pa.RecordBatch, table: Table) -> pa.Array:
    texts = [rows[name].cast(pa.string()) for name in table.key]
    return reduce(lambda left, right: pc.binary_join_element_wise(left, right, "\0"), texts)


def _differing(old: pa.RecordBatch, new: pa.RecordBatch) -> pa.Array:
    masks = [_differs(a, b) for a, b in zip(old.columns, new.columns, strict=True) if not a.equals(b)]
    return pc.indices_nonzero(reduce(pc.or_, masks, pa.repeat(False, len(new))))


def _differs(old: pa.Array, new: pa.Array) -> pa.Array:
    if pa.types.is_list(old.type):
        # Arrow has no kernel that compares lists.
        return pa.array([a != b for a, b in zip(old.to_pylist(), new.to_pylist(), strict=True)])
    return pc.coalesce(pc.not_equal(old, new), pc.xor(old.is_null(), new.is_null()))
