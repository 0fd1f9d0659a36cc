"""Writes both tables for each day that unpublished fetches touch."""

import logging
from collections import Counter, defaultdict
from datetime import date
from pathlib import Path

from quayline.arrow import write_part
from quayline.candidates import Tally
from quayline.datasets.events import DAILY_USERS, VISITS, partition_of
from quayline.manifest import Part
from quayline.raw import Fetch
from quayline.rejects import REJECTS, write_rejects
from quayline.task import Task
from quayline_process.events.ledger import Entry, Ledger, rejects_in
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
            newest = replies[-1]
            standing = next((reply for reply in reversed(replies) if reply.tally.kept), newest)
            if standing is not newest:
                surprises.append(f"the API now has no events for {day}, so its earlier reply stands")
            sources.append(standing)
            judged |= {standing.name, newest.name}
        users, visits = summarise(date.fromisoformat(day), read_views(map(ledger.folder_of, sources), day))
        parts += [
            write_part(draft, DAILY_USERS, users, partition_of(day)),
            write_part(draft, VISITS, visits, partition_of(day)),
        ]

    news = [entry for entry in news if entry.name in judged]
    write_rejects(draft / REJECTS, (row for entry in news for row in rejects_in(ledger.folder_of(entry))))
    tally = _total(news, surprises)
    if tally.counts:
        log.info("Lines kept: %s", ", ".join(f"{count:,} {kind}" for kind, count in tally.counts.items()))
    return parts, tally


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
