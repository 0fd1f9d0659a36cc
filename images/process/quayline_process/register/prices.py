"""Prices in whole cents, as the site writes them and as spreadsheets rewrite them."""

import re
from collections.abc import Sequence

from quayline.errors import DataError

MAX_CENTS = 10**12

# A euro sign, or what a wrong encoding makes of one; never another currency or a minus sign.
_EURO = r"(?:[^\x00-\x7f£¥\u2010-\u2015\u2212\d]|[?\s]|EUROS?|EUR)*"
_GAP = r"[ '\xa0\u202f\u2019]"


def _form(group_mark: str, decimal_mark: str) -> re.Pattern[str]:
    whole = rf"[1-9][0-9]{{0,2}}(?:(?:[{group_mark}]|{_GAP})[0-9]{{3}}){{1,3}}|[0-9]{{1,12}}"
    return re.compile(rf"{_EURO}({whole})(?:[{decimal_mark}]([0-9]{{1,20}}))?{_EURO}", re.I)


_DECIMAL_POINT = _form(",", ".")
_DECIMAL_COMMA = _form(".", ",")
_NOT_DIGIT = re.compile(r"\D")


def _cents(text: str, form: re.Pattern[str]) -> int | None:
    if not (found := form.fullmatch(text)):
        return None
    whole, fraction = found.groups("00")
    cents = int(fraction.ljust(2, "0")) if len(fraction) <= 2 else _denoised(fraction)
    if cents is None:
        return None
    total = int(_NOT_DIGIT.sub("", whole)) * 100 + cents
    return total if total < MAX_CENTS else None


def _denoised(fraction: str) -> int | None:
    """A program that held the price as a float may have added noise, but never part of a cent."""
    cents = float(f"0.{fraction}") * 100
    return round(cents) if abs(cents - round(cents)) < 0.001 else None


def parse_prices(texts: Sequence[str], name: str) -> list[int | None]:
    """The cents of each of a file's distinct prices. `343.000` means what the others show it to mean."""
    with_point = [_cents(text, _DECIMAL_POINT) for text in texts]
    three_decimals = re.compile(r"(?<![0-9,])[1-9][0-9]{0,2}\.[0-9]{3}(?![0-9])")
    doubtful = three_decimals.search("\n".join(texts))
    if None not in with_point and not doubtful:
        return with_point

    with_comma = [_cents(text, _DECIMAL_COMMA) for text in texts]
    readings = list(zip(texts, with_point, with_comma, strict=True))
    only_point = sum(comma is None and point is not None for _, point, comma in readings)
    only_comma = sum(point is None and comma is not None and "," in text for text, point, comma in readings)
    only_comma += sum(text.count(".") > 1 and comma is not None for text, _, comma in readings)
    if only_comma > only_point:
        # `343,000` among decimal commas is more likely a stray than €343, so its row is rejected.
        return [None if point and comma and point > comma else comma for _, point, comma in readings]
    if doubtful and not only_point:
        raise DataError(
            f"{name} does not show whether the dot in the price {doubtful[0]} marks thousands or decimals. "
            "Save prices with two decimals, or with no thousands separator."
        )
    return [None if point and comma and comma > point else point for _, point, comma in readings]
