"""Sends Arrow batches to PostgreSQL in COPY's binary format."""

from collections.abc import Iterable
from decimal import Decimal
from functools import lru_cache
from itertools import chain

import pyarrow as pa
import pyarrow.compute as pc
from pgpq import ArrowToPostgresBinaryEncoder
from psycopg import adapters, sql
from psycopg.abc import Buffer
from psycopg.adapt import PyFormat

from quayline.parallel import map_ahead
from quayline_load.connection import Session, listed

_DUMPER = adapters.get_dumper(Decimal, PyFormat.BINARY)(Decimal)


def copy(session: Session, target: sql.Identifier, batches: Iterable[pa.RecordBatch]) -> None:
    """Fills a table that this transaction has created.

    FREEZE lets a reader whose snapshot is older than the table see its rows, rather than none.
    """
    statement = sql.SQL("COPY {} ({}) FROM STDIN (FORMAT binary, FREEZE)")
    remaining = (_encodable_batch(batch) for batch in batches if len(batch))
    if (first := next(remaining, None)) is None:
        return
    encoder = ArrowToPostgresBinaryEncoder(first.schema)
    with session.connection.cursor().copy(statement.format(target, listed(first.schema.names))) as stream:
        stream.write(encoder.write_header())
        # The next batch is read and encoded while the server takes this one.
        list(map_ahead(stream.write, map(encoder.write_batch, chain([first], remaining)), threads=1))
        stream.write(encoder.finish())


def _encodable_batch(batch: pa.RecordBatch) -> pa.RecordBatch:
    return pa.record_batch([_encodable(column) for column in batch.columns], names=batch.schema.names)


def _encodable(values: pa.Array) -> pa.Array:
    if pa.types.is_floating(values.type):
        return _numeric(values)
    if pa.types.is_string(values.type):
        return _without_nul(values)
    if pa.types.is_list(values.type):
        lists = pa.concat_arrays([values])  # A slice's offsets cannot be given a mask.
        return pa.ListArray.from_arrays(lists.offsets, _without_nul(lists.values), mask=lists.is_null())
    return values


def _numeric(values: pa.Array) -> pa.Array:
    """Each float as the shortest decimal that reads back as it. Arrow's decimals have one fixed scale."""
    coded = values.dictionary_encode()
    distinct = list(map(_one_numeric, coded.dictionary.to_pylist()))
    return pa.array(distinct, pa.binary()).take(coded.indices)


@lru_cache(maxsize=1 << 16)
def _one_numeric(value: float) -> Buffer | None:
    return _DUMPER.dump(Decimal(repr(value).removesuffix(".0")))


def _without_nul(texts: pa.Array) -> pa.Array:
    """PostgreSQL's text cannot hold U+0000, and one such row would stop every later load."""
    if b"\0" in bytes(texts.buffers()[2] or b""):
        return pc.replace_substring(texts, "\0", "\N{REPLACEMENT CHARACTER}")
    return texts
