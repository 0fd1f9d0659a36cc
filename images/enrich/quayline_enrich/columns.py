"""The five columns that the step adds."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyarrow as pa

from quayline.datasets.rppr_places import ROUTING_KEYS
from quayline_enrich.areas import find_areas
from quayline_enrich.homes import find_histories
from quayline_enrich.register import Register


def enrich(sales: pa.Table) -> pa.Table:
    """`sales` in the same order, with its areas and histories worked out afresh."""
    register = Register.of(sales)
    with ThreadPoolExecutor(1) as pool:
        areas = pool.submit(find_areas, register)
        first, previous = find_histories(register, sales)
    area, is_filed = areas.result()
    unplaced = area < 0
    keys = pa.array(area.astype(np.int32), mask=unplaced)
    sources = pa.array(is_filed.astype(np.int32), mask=unplaced)
    added = {
        "area_key": pa.DictionaryArray.from_arrays(keys, list(ROUTING_KEYS)),
        "area_name": pa.DictionaryArray.from_arrays(keys, list(ROUTING_KEYS.values())),
        "area_source": pa.DictionaryArray.from_arrays(sources, ["inferred", "filed"]),
        "property_id": sales["sale_id"].take(pa.array(first, mask=first < 0)),
        "previous_sale_id": sales["sale_id"].take(pa.array(previous, mask=previous < 0)),
    }
    return pa.table(dict(zip(sales.column_names, sales.columns, strict=True)) | added)
