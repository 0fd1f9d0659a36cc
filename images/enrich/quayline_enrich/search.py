"""Finds sales by address or Eircode, each with its home's earlier sales."""

import re
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from quayline.arrow import read_parquet
from quayline.datasets.rppr import SALES
from quayline.datasets.rppr_places import COUNTIES, ROUTING_KEYS
from quayline.errors import DataError, UsageError
from quayline_enrich.codes import THREADS, Mask, places_in
from quayline_enrich.spelling import Spelling, spell
from quayline_enrich.vocabulary import FILLERS, STREET_WORDS

Sale = dict[str, Any]

BATCH_ROWS = 1 << 17

_ENDS_IN_EIRCODE = re.compile(rf"(.*?)\b({'|'.join(ROUTING_KEYS)})[ -]?([0-9ACDEFHKNPRTVWXY]{{4}})\W*")
_NEWEST_FIRST = [("date_of_sale", "descending"), ("sale_id", "ascending")]


def search(
    register: Path, query: str, county: str | None = None, since: date | None = None, limit: int | None = None
) -> tuple[list[Sale], int]:
    """The newest sales that match, each with its `earlier_sales`, and how many match in all."""
    try:
        sales = read_parquet(register, SALES)
    except pa.ArrowInvalid as error:
        raise DataError(f"{register} is damaged. Delete it, and run `quayline run rppr`.") from error
    wanted = _matches(sales, " ".join(query.upper().split()))
    if county:
        wanted &= _equals(sales["county"], county)
    if since:
        wanted &= np.asarray(pc.greater_equal(sales["date_of_sale"], since))
    found = sales.filter(wanted)
    newest = found.take(pc.sort_indices(found, _NEWEST_FIRST)[:limit])

    histories = defaultdict(list)
    related = sales.filter(pc.is_in(sales["property_id"], newest["property_id"].drop_null()))
    for sale in related.sort_by(_NEWEST_FIRST).to_pylist():
        histories[sale["property_id"]].append(sale)
    results = newest.to_pylist()
    for sale in results:
        history = histories[sale["property_id"]]
        sale["earlier_sales"] = [other for other in history if other["date_of_sale"] < sale["date_of_sale"]]
    return results, len(found)


def _matches(sales: pa.Table, query: str) -> Mask:
    if query in ROUTING_KEYS:
        return _equals(sales["area_key"], query)
    if parts := _ENDS_IN_EIRCODE.fullmatch(query):
        by_eircode = _equals(sales["eircode"], parts[2] + parts[3])
        terms = _terms(parts[1])
        return by_eircode | _has_terms(sales, terms) if terms else by_eircode
    if not (terms := _terms(query)):
        raise UsageError('Give part of an address or an Eircode: quayline search "ailesbury road".')
    return _has_terms(sales, terms)


def _terms(query: str) -> set[str]:
    """The query's words. A word such as RD stays with the one before it, which it completes."""
    terms: list[str] = []
    spelling = spell(pa.array([query.encode(errors="ignore").decode()]))
    for phrase in _phrases(spelling).to_pylist():
        words = phrase.split()
        for place, word in enumerate(words):
            may_be_saint = word == "ST" and place < len(words) - 1
            if word in STREET_WORDS and place and words[place - 1].isalpha() and not may_be_saint:
                terms[-1] += f" {word}"
            else:
                terms.append(word)
    return set(terms)


def _phrases(spelling: Spelling) -> pa.Array:
    """Each distinct piece as text, with a space on both sides of every word."""
    words = spelling.words.keep(~spelling.among(FILLERS)).decode(spelling.vocabulary)
    return pc.binary_join_element_wise("", pc.binary_join(words, " "), "", " ")


def _has_terms(sales: pa.Table, terms: set[str]) -> Mask:
    with ThreadPoolExecutor(THREADS) as pool:
        found = pool.map(partial(_batch_has_terms, terms), sales.to_batches(BATCH_ROWS))
        return np.concatenate([np.zeros(0, bool), *found])


def _batch_has_terms(terms: set[str], sales: pa.RecordBatch) -> Mask:
    spelling = spell(sales["address"])
    phrases = _phrases(spelling)
    wanted = np.ones(len(sales), bool)
    for term in terms:
        found = spelling.pieces.holds(np.asarray(pc.match_substring(phrases, f" {term} ")))
        # An address need not name its county or district.
        if term.title() in COUNTIES:
            found |= _equals(sales["county"], term.title())
        elif term.startswith("_"):
            found |= _equals(sales["dublin_district"], term.replace("_", ""))
        wanted &= found
    return wanted


def _equals(column: pa.Array | pa.ChunkedArray, value: str) -> Mask:
    return places_in(column, pa.array([value])) >= 0
