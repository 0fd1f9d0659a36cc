"""Turns a register file's cells into typed values, and sets aside the rows that have none."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from quayline.errors import DataError
from quayline.rejects import Reject
from quayline_process.register import categories
from quayline_process.register.categories import BLANK, UNKNOWN
from quayline_process.register.cells import MAX_FIELD_CHARACTERS, RegisterFile
from quayline_process.register.dates import demand_day_first, parse_date
from quayline_process.register.header import TITLES
from quayline_process.register.places import tidy_addresses, tidy_eircodes
from quayline_process.register.prices import parse_prices

_EPOCH = date(1970, 1, 1).toordinal()

_CATEGORIES: dict[str, Callable[[str], int]] = {
    "county": categories.county,
    "not_full_market_price": categories.yes_or_no,
    "vat_exclusive": categories.yes_or_no,
    "description": categories.is_new,
    "size": categories.size_band,
    "postal_code": categories.postal_district,
}
_OPTIONAL = ("size", "postal_code")


@dataclass(frozen=True)
class Filed:
    rows: pa.Table
    """`address` and `eircode` as tidy text. The other fields of TITLES as numbers: `date` in days since
    1970, `price` in cents, and the rest as `categories` numbers them."""
    rejects: list[Reject]
    surprises: list[str]


def read_filed(path: Path, name: str) -> Filed:
    file = RegisterFile.open(path, name)
    reasons: dict[int, str] = {}
    cells = pa.Table.from_batches(map(_tidy, file.batches(reasons)))
    repetitive = {
        field: cells[field].combine_chunks()
        for field in file.header.fields
        if field not in ("address", "eircode")
    }
    values = {field: _parse(file, field, texts) for field, texts in repetitive.items() if field in TITLES}

    lengths = {
        field: np.asarray(pc.utf8_length(cells[field]).fill_null(0)) for field in ("address", "eircode")
    }
    is_bad = (lengths["address"] == 0) | (np.maximum(*lengths.values()) > MAX_FIELD_CHARACTERS)
    for field in values.keys() - _OPTIONAL:
        is_bad |= values[field] < 0
    bad_values = {field: column[is_bad].tolist() for field, column in values.items()}
    for index, row in enumerate(cells.filter(is_bad).to_pylist()):
        if reason := _reason(file, row, {field: column[index] for field, column in bad_values.items()}):
            reasons[row["row"]] = reason

    values.setdefault("postal_code", np.full(len(cells), BLANK, np.int8))
    rows = pa.table({field: cells[field] if field in lengths else values[field] for field in TITLES})
    filed = Filed(
        rows.filter(~is_bad) if is_bad.any() else rows,
        file.rejects(reasons),
        [f"{name}: {surprise}" for surprise in _surprises(file, repetitive, values, is_bad)],
    )
    if not filed.rows:
        first = next((f" On line {r.place}, {r.reason}." for r in filed.rejects), "")
        raise DataError(f"{name} has no sale that can be read.{first} Correct it, or download it again.")
    return filed


def _tidy(batch: pa.RecordBatch) -> pa.RecordBatch:
    columns = dict(zip(batch.column_names, batch.columns, strict=True))
    addresses = columns["address"]
    columns["eircode"] = (
        tidy_eircodes(columns["eircode"]) if "eircode" in columns else pa.nulls(len(batch), pa.string())
    )
    columns["address"] = tidy_addresses(addresses)
    return pa.record_batch(columns)


def _parse(file: RegisterFile, field: str, cells: pa.DictionaryArray) -> NDArray[np.integer]:
    """Each distinct text is read once."""
    texts: Sequence[str] = cells.dictionary.to_pylist()
    numbers: NDArray[np.integer]
    if field == "date":
        demand_day_first(texts, file.header.title_of(field), file.name)
        days = (parse_date(text) for text in texts)
        numbers = np.array([day.toordinal() - _EPOCH if day else UNKNOWN for day in days], np.int32)
    elif field == "price":
        prices = parse_prices(texts, file.name)
        numbers = np.array([UNKNOWN if cents is None else cents for cents in prices], np.int64)
    else:
        numbers = np.array([_CATEGORIES[field](text) for text in texts], np.int8)
    return numbers.take(np.asarray(cells.indices, np.int32))


def _reason(file: RegisterFile, row: dict[str, str], values: dict[str, int]) -> str | None:
    """None for an empty row or a repeated header, which is no sale."""
    texts = [(row[field] or "").strip() for field in file.header.fields]
    if not any(texts) or all(
        row[field].strip() == file.header.title_of(field) for field in ("county", "price")
    ):
        return None
    if max(map(len, texts)) > MAX_FIELD_CHARACTERS:
        return f"a field is longer than {MAX_FIELD_CHARACTERS:,} characters"
    faults = [
        f"{TITLES[field]} {row[field]!r} is not understood"
        if row[field].strip()
        else f"{TITLES[field]} is empty"
        for field, value in values.items()
        if value < 0 and field not in _OPTIONAL
    ]
    return "; ".join(faults) or "Address is empty"


def _surprises(
    file: RegisterFile,
    repetitive: dict[str, pa.DictionaryArray],
    values: dict[str, NDArray[np.integer]],
    is_bad: NDArray[np.bool_],
) -> list[str]:
    surprises = []
    for field, cells in repetitive.items():
        title = file.header.title_of(field)
        if field not in TITLES and (title or any(text.strip() for text in cells.dictionary.to_pylist())):
            surprises.append(f"column {int(field) + 1}, {title!r}, is unknown and was left out")
        elif field in _OPTIONAL and (unknown := (values[field] == UNKNOWN) & ~is_bad).any():
            texts = [text[:100] for text in cells.filter(unknown).unique().to_pylist()[:5]]
            surprises.append(
                f"{title} is not understood in {unknown.sum():,} rows, and was left empty: {texts}"
            )
    return surprises
