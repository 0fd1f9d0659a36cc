"""What the tests' server says, and what they read back."""

import json
from datetime import UTC, datetime

import pyarrow.parquet as pq

from tests.support.server import reply

FOOTER = '<p>Find <a href="https://jobs.example/">Jobs in Germany</a> on Arbeitnow</a>'


def posting(slug, **changes):
    return {
        "slug": slug,
        "company_name": "Beispiel GmbH",
        "title": f"Job {slug}",
        "description": f"<p>Hello</p>{FOOTER}",
        "remote": False,
        "url": f"https://jobs.example/{slug}",
        "tags": [],
        "job_types": [],
        "location": "Berlin",
        "created_at": int(datetime(2025, 1, 1, tzinfo=UTC).timestamp()),
    } | changes


def page(*rows, more=False):
    link = "https://other.invalid/?search=Sales&page=2" if more else None
    return reply(json.dumps({"data": rows, "links": {"next": link}}).encode())


def backdate(record, day):
    """Makes a fetch one of noon on `day`."""
    fetch = json.loads(record.read_text())
    fetch["fetched_at"] = f"{day}T12:00:00Z"
    for file in fetch["files"]:
        file["covers"]["day"] = day
    record.write_text(json.dumps(fetch))


def by_key(path, key="posting_id"):
    rows = pq.read_table(path, partitioning=None).to_pylist()
    assert len({row[key] for row in rows}) == len(rows)
    return {row[key]: row for row in rows}


def processed(quayline):
    """Runs `process`, and returns the postings that it hands to dbt."""
    return by_key(quayline("process", "jobs").path.with_name("fetched_postings.parquet"))


def postings(quayline):
    return by_key(quayline.data / "processed/jobs/fct_postings")


def tags(quayline):
    return by_key(quayline.data / "processed/jobs/fct_tag_popularity.parquet", "tag")
