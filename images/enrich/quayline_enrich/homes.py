"""Joins sales into homes, and puts each home's sales in order."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from quayline_enrich.codes import Codes, Mask, changes, connect, group, varies
from quayline_enrich.county import County
from quayline_enrich.home_keys import home_keys


def find_histories(county: County) -> tuple[Codes, Codes]:
    """For each sale, the rows of its home's first sale and of the sale before it; -1 where unsure."""
    sales, home = county.sales, _find_homes(county)
    first = np.where(home >= 0, np.arange(len(home), dtype=np.int32), -1)
    previous = np.full(len(home), -1, np.int32)
    rows = np.flatnonzero((home >= 0) & (np.bincount(home + 1)[home + 1] > 1))
    resold = (
        sales.select(["date_of_sale", "is_duplicate", "sale_id"])
        .take(rows)
        .add_column(0, "home", pa.array(home[rows]))
    )
    rows = rows[pc.sort_indices(resold, [(name, "ascending") for name in resold.column_names]).to_numpy()]
    day, price = np.asarray(sales["date_of_sale"])[rows], np.asarray(sales["price_eur"])[rows]

    starts_home = changes(home[rows])
    starts_day = starts_home | changes(day)
    home_start, day_start = _latest(starts_home), _latest(starts_day)
    first[rows] = rows[home_start]
    previous[rows] = np.where(day_start > home_start, rows[day_start[day_start - 1]], -1)

    # Sold twice in a day at two prices, or three times at one: several homes share this address.
    nth_that_day = np.arange(len(rows)) - day_start + 1
    is_shared = (nth_that_day > 2) | ((nth_that_day == 2) & changes(price))
    shared = rows[np.isin(home_start, home_start[is_shared])]
    first[shared] = previous[shared] = -1
    return first, previous


def _latest(marks: Mask) -> Codes:
    """For each place, the last marked place up to it."""
    return np.maximum.accumulate(np.where(marks, np.arange(len(marks)), 0))


def _find_homes(county: County) -> Codes:
    """A code for each sale's home, or -1."""
    keys = home_keys(county)
    address, addresses = group(keys.by_address)
    filed = np.flatnonzero(county.eircode >= 0)
    # An address that was filed with two Eircodes may be two homes, so only the Eircodes can link it.
    judges = filed[keys.is_singled_out[filed]]
    is_disputed = varies(address[judges], county.eircode[judges], len(addresses))
    home = np.where(keys.is_singled_out & ~is_disputed[address], address, -1)

    eircode, eircodes = group(keys.by_eircode[filed])
    eircode = eircode + len(addresses)
    has_both = home[filed] >= 0
    roots = connect(home[filed][has_both], eircode[has_both], len(addresses) + len(eircodes))
    home[filed] = eircode
    return np.where(home >= 0, roots[home], -1)
