"""Writes both tables for each day that unpublished fetches touch."""

import logging
from collections import Counter, defaultdict
from datetime import date
from pathlib import Path

import pyarrow as pa

from quayline.arrow import write_part
from quayline.candidates import Tally
from quayline.datasets.events import DAILY_USERS, VISITS, partition_of
from quayline.manifest import Part
from quayline.raw import Fetch
from quayline.rejects import REJECTS, write_rejects
from quayline.task import Task
from quayline_process.events.ledger import Entry, Ledger
from quayline_process.events.overlaps import repeated_sources
from quayline_process.events.views import read_views
from quayline_process.events.visits import summarise

log = logging.getLogger(__name__)


def rebuild_days(
    task: Task, fetches: list[Fetch], draft: Path, include: tuple[str, ...]
) -> tuple[list[Part], Tally]:
    ledger = Ledger(task, include)
    entries = ledger.up_to(fetches[-1].number)
    news = [entry for entry in entries if entry.fetch >= fetches[0].number]
    covering = defaultdict(list)
    for entry in entries:
        for day in entry.days:
            covering[day].append(entry)

    parts, surprises = [], []
    # A reply that a later one has made moot is not judged, so that asking again mends a bad one.
    judged = {entry.name for entry in news if not entry.is_reply}
    for day in sorted({day for entry in news for day in entry.days}):
        sources = [entry for entry in covering[day] if not entry.is_reply]
        if replies := [entry for entry in covering[day] if entry.is_reply]:
            newest, standing = replies[-1], _standing(replies)
            if standing is not newest:
                surprises.append(f"the API now has no events for {day}, so its earlier reply stands")
            sources.append(standing)
            judged |= {standing.name, newest.name}
        views = [read_views(ledger.folder_of(entry), day) for entry in sources]
        if repeated := [sources[index].file.source for index in repeated_sources(views)]:
            surprises.append(
                f"on {day}, {' and '.join(repeated)} repeated events of another file, and both count"
            )
        users, visits = summarise(date.fromisoformat(day), pa.concat_tables(views))
        parts += [
            write_part(draft, DAILY_USERS, users, partition_of(day)),
            write_part(draft, VISITS, visits, partition_of(day)),
        ]

    news = [entry for entry in news if entry.name in judged]
    write_rejects(draft / REJECTS, (row for entry in news for row in ledger.rejects_of(entry)))
    tally = _total(news, surprises)
    if tally.counts:
        log.info("Lines kept: %s", ", ".join(f"{count:,} {kind}" for kind, count in tally.counts.items()))
    return parts, tally


def _standing(replies: list[Entry]) -> Entry:
    """The newest reply with events. An empty one is what an outage or an expired window looks like."""
    full: list[Entry] = []
    for reply in replies:
        if reply.tally.kept:
            full.append(reply)
        elif since := reply.file.covers.get("unpublished_since"):
            full = [earlier for earlier in full if earlier.fetch < since] or full
    return (full or replies)[-1]


def _total(entries: list[Entry], surprises: list[str]) -> Tally:
    tallies = [entry.tally for entry in entries]
    counts: Counter[str] = Counter()
    for tally in tallies:
        counts.update(tally.counts)
    return Tally(
        read=sum(tally.read for tally in tallies),
        kept=sum(tally.kept for tally in tallies),
        rejected=sum(tally.rejected for tally in tallies),
        counts=dict(counts),
        surprises=list(dict.fromkeys(surprises + [text for tally in tallies for text in tally.surprises])),
    )
