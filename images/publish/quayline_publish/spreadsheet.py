"""A CSV that Excel opens correctly, and in which text stays text."""

import codecs
import re
from collections.abc import Collection
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq

from quayline.parallel import map_ahead
from quayline.rejects import FORMULA_STARTS
from quayline.schema import Table

_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}"
# What a spreadsheet would run as a formula, or turn into a number or a date, such as `1-2` or `4 May`.
_NOT_LEFT_ALONE = rf"(?i)^(?:[{re.escape(FORMULA_STARTS)}]|(?:[\d\s/.,:%e-]|{_MONTH})+$)"


def write_csv(parquet: Path, table: Table, target: Path, typed_by_people: Collection[str]) -> None:
    """Cells of `typed_by_people` that a spreadsheet would change get a leading apostrophe."""

    def render(group: int) -> pa.Buffer:
        with pq.ParquetFile(parquet, read_dictionary=table.listed) as file:
            rows = file.read_row_group(group, use_threads=False)
        for name in typed_by_people:
            rows = rows.set_column(rows.column_names.index(name), name, _as_text(rows[name]))
        sink = pa.BufferOutputStream()
        options = pyarrow.csv.WriteOptions(include_header=group == 0, batch_size=4096)
        pyarrow.csv.write_csv(rows, sink, options)
        return sink.getvalue()

    groups = range(pq.read_metadata(parquet).num_row_groups)
    with target.open("wb") as output:
        # Without the mark, Excel reads UTF-8 as the system's code page and garbles Irish names.
        output.write(codecs.BOM_UTF8)
        output.writelines(map_ahead(render, groups))


def _as_text(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    at_risk = pc.match_substring_regex(cells, _NOT_LEFT_ALONE)
    if not pc.any(at_risk).as_py():
        return cells
    return pc.if_else(at_risk, pc.binary_join_element_wise("'", cells, ""), cells)
