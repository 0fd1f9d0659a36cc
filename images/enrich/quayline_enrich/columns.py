"""The five columns that the step adds."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyarrow as pa

from quayline.datasets.rppr_places import COUNTIES, ROUTING_KEYS
from quayline_enrich.areas import find_areas
from quayline_enrich.codes import THREADS, lookup, places_in
from quayline_enrich.county import COLUMNS, County
from quayline_enrich.homes import find_histories


def enrich(sales: pa.Table) -> pa.Table:
    """`sales` in the same order, with its areas and histories worked out afresh."""
    counties = places_in(sales["county"], pa.array(COUNTIES))
    filed = places_in(sales["routing_key"], pa.array(list(ROUTING_KEYS)))
    national_counts = np.bincount(filed[filed >= 0], minlength=len(ROUTING_KEYS))
    area, first, previous = np.full((3, len(sales)), -1, np.int32)
    given = sales.select(COLUMNS)

    def work_out(code: int) -> None:
        is_member = counties == code
        rows = np.flatnonzero(is_member)
        county = County.of(given.filter(is_member).combine_chunks().to_batches()[0], filed[rows])
        area[rows] = find_areas(county, national_counts)
        first[rows], previous[rows] = (lookup(rows, places) for places in find_histories(county))

    with ThreadPoolExecutor(THREADS) as pool:
        # The largest go first, so that the threads end together.
        codes, sizes = np.unique_counts(counties)
        list(pool.map(work_out, codes[np.argsort(-sizes)]))

    unplaced = area < 0
    keys = pa.array(area, mask=unplaced)
    sources = pa.array((area == filed).astype(np.int32), mask=unplaced)
    added = {
        "area_key": pa.DictionaryArray.from_arrays(keys, list(ROUTING_KEYS)),
        "area_name": pa.DictionaryArray.from_arrays(keys, list(ROUTING_KEYS.values())),
        "area_source": pa.DictionaryArray.from_arrays(sources, ["inferred", "filed"]),
        "property_id": sales["sale_id"].take(pa.array(first, mask=first < 0)),
        "previous_sale_id": sales["sale_id"].take(pa.array(previous, mask=previous < 0)),
    }
    return pa.table(dict(zip(sales.column_names, sales.columns, strict=True)) | added)
