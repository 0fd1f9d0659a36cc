"""Copies the cells to Parquet as text: `python register_floor.py PPR-ALL.csv out.parquet`.

It parses no value and makes no id or flag, so it shows how much of `process` is reading and writing.
"""

import os
import sys
from pathlib import Path

from quayline.cli.tuning import tune_process


def main(source: Path, target: Path) -> None:
    tune_process()
    import pyarrow as pa
    import pyarrow.csv
    import pyarrow.parquet as pq

    from quayline_process.text import as_utf8

    names = ["date", "address", "county", "eircode", "price", "below", "vat", "kind", "size"]
    repetitive = [name for name in names if name not in ("address", "eircode")]
    types = dict.fromkeys(repetitive, pa.dictionary(pa.int32(), pa.string()))
    with source.open("rb") as stream:
        cells = pyarrow.csv.read_csv(
            as_utf8(stream, "cp1252"),
            pyarrow.csv.ReadOptions(use_threads=False, skip_rows=1, column_names=names),
            convert_options=pyarrow.csv.ConvertOptions(column_types=types, check_utf8=False),
        )
    pq.write_table(
        cells.unify_dictionaries().combine_chunks(),
        target,
        compression="zstd",
        use_dictionary=repetitive,
        write_statistics=False,
    )
    os._exit(0)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
