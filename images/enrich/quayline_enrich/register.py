"""The columns that areas and homes are worked out from, as integer codes."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from quayline.datasets.rppr_places import COUNTIES, ROUTING_KEYS
from quayline_enrich.codes import Codes, Mask, encode, places_in
from quayline_enrich.spelling import Spelling, spell


@dataclass(frozen=True)
class Register:
    spelling: Spelling
    is_county: Mask
    """Which words of the vocabulary name a county."""
    county: Codes
    routing_key: Codes
    eircode: Codes
    """Like `routing_key`, -1 unless a valid one was filed."""

    @staticmethod
    def of(sales: pa.Table) -> "Register":
        spelling = spell(sales["address"])
        routing_key = places_in(sales["routing_key"], pa.array(list(ROUTING_KEYS)))
        return Register(
            spelling=spelling,
            is_county=spelling.among(frozenset(county.upper() for county in COUNTIES)),
            county=places_in(sales["county"], pa.array(COUNTIES)),
            routing_key=routing_key,
            eircode=np.where(routing_key >= 0, encode(sales["eircode"].combine_chunks())[0], -1),
        )
