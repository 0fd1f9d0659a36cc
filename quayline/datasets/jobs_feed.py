"""The feed's pages, as `fetch` and `process` both read them."""

import json
import re
from typing import Any

import msgspec

# The board's advert, which changes from one fetch to the next and ends in a stray tag.
_FOOTER = re.compile(r"<p>Find (?:(?!<p>).){0,300} on Arbeitnow</a>\s*\Z")


class Links(msgspec.Struct, frozen=True):
    next: str | None = None
    """Only a sign that there is more: the address itself carries a search that nobody asked for."""


class Page(msgspec.Struct, frozen=True):
    data: list[Any]
    """Left unchecked, so that a bad row costs only itself."""
    links: Links | None = None


def read_page(body: bytes) -> Page | None:
    """None if it is no page of the feed."""
    try:
        # Unlike msgspec, `json` takes the half emoji that cut-off text leaves, and a file saved with a BOM.
        return msgspec.convert(json.loads(body), Page)
    except (ValueError, msgspec.ValidationError, RecursionError):
        return None


def without_footer(description: str) -> str:
    return _FOOTER.sub("", description)
