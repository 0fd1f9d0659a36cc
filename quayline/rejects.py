"""Rows that could not be read, kept with their text, their place and the reason."""

import csv
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

REJECTS = "rejects.csv"

# A spreadsheet runs a cell that starts with one of these as a formula.
FORMULA_STARTS = "=+-@\t\r"


class Reject(NamedTuple):
    source: str
    place: int
    """The line of a text file, or the position in a reply, from 1."""
    reason: str
    text: str


def write_rejects(path: Path, rejects: Iterable[Reject]) -> None:
    with path.open("w", encoding="utf-8-sig", errors="backslashreplace", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(Reject._fields)
        writer.writerows([_as_text(str(cell)) for cell in reject] for reject in rejects)


def _as_text(cell: str) -> str:
    return f"'{cell}" if cell.startswith(tuple(FORMULA_STARTS)) else cell
