"""Notices files that hold the same events without one beginning the other, such as a log and its tail."""

from collections import Counter

import pyarrow as pa
import pyarrow.compute as pc

_RUN = 5


def repeated_sources(views: list[pa.Table]) -> list[int]:
    """Which of a day's files open with a run of views that another has too. Any overlap starts that way."""
    if len(views) < 2:
        return []
    openings = [_distinct(table.slice(0, 4 * _RUN)) for table in views]
    times = pa.array({time for opening in openings for _, time, _ in opening} - {None}, pa.int64())
    holders = Counter(
        view for table in views for view in _distinct(table.filter(pc.is_in(table["time"], times)))
    )
    return [
        index
        for index, opening in enumerate(openings)
        if len(opening) >= _RUN and all(holders[view] > 1 for view in opening)
    ]


def _distinct(views: pa.Table) -> set[tuple[str, int | None, int | None]]:
    return set(zip(*(column.to_pylist() for column in views.columns), strict=True))
