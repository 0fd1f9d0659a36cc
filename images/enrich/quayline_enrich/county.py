"""One county's sales, with their text as integer codes. Areas and homes are worked out county by county."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from quayline.datasets.rppr_places import COUNTIES
from quayline_enrich.codes import Codes, Mask, encode
from quayline_enrich.spelling import Spelling, spell

COLUMNS = ["sale_id", "date_of_sale", "address", "eircode", "price_eur", "is_duplicate"]


@dataclass(frozen=True)
class County:
    sales: pa.RecordBatch
    routing_key: Codes
    """Each sale's place in the list of keys. Like `eircode`, -1 unless a valid one was filed."""
    eircode: Codes
    spelling: Spelling
    is_county: Mask
    """Which words of the vocabulary name a county."""
    is_unit: Mask
    """Which tell a home from its neighbours: numbers, lone letters, and what joins two of them."""

    @staticmethod
    def of(sales: pa.RecordBatch, routing_key: Codes) -> "County":
        spelling = spell(sales["address"])
        return County(
            sales,
            routing_key,
            eircode=np.where(routing_key >= 0, encode(sales["eircode"])[0], -1),
            spelling=spelling,
            is_county=spelling.among(frozenset(name.upper() for name in COUNTIES)),
            is_unit=spelling.matching(r"\d+|[A-Z]|AND|TO"),
        )
