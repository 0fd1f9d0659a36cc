"""The aggregates API: its key, its pages and its refusals."""

import logging
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, timedelta
from urllib.parse import parse_qs, urlsplit

import msgspec

from quayline.contract import redact, secret
from quayline.datasets.stocks_replies import Asked, Page, decode_bar
from quayline.errors import DataError, SettingsError, TemporaryError
from quayline.task import Task
from quayline_fetch.http import Client
from quayline_fetch.pace import pace

KEY = "QUAYLINE_POLYGON_KEY"
# The longest real reply, 50,000 minutes, is about 6 MB.
MAX_REPLY_BYTES = 32 << 20
MAX_PAGES = 500
# How far before today a plan may end.
MAX_PLAN_LAG = timedelta(days=2)
# A cursor holds only the limit and the order, so every page is asked for unadjusted prices anew.
QUERY = {"adjusted": "false", "sort": "asc", "limit": "50000"}
DAY = timedelta(days=1)

log = logging.getLogger(__name__)


class OutsidePlan(SettingsError):
    """The key is good, but its plan does not include this."""


@dataclass(frozen=True)
class Answer:
    """One page."""

    url: str
    asked: Asked
    body: bytes
    page: Page
    times: list[int]
    """Of its readable bars within the range asked for, in order."""


class _Refusal(msgspec.Struct):
    error: str = ""
    message: str = ""


class Api:
    def __init__(self, task: Task, base: str, requests_per_minute: int, today: date) -> None:
        self.base, self.today = base, today
        self.file = task.scratch / "reply"
        self.plan_end = today + DAY
        """The first day that the plan is known to refuse."""
        self.client = Client(MAX_REPLY_BYTES, _key(), rate_limit_wait=60 if requests_per_minute else None)
        pace(self.client, task, requests_per_minute, 60)

    def pages(self, asked: Asked) -> Iterator[Answer]:
        answer, position = self._first_page(asked), asked.span()[0]
        for _ in range(MAX_PAGES):
            if not answer.page.next_url:
                yield answer
                return
            # `limit` counts minutes, so a page may end inside an hour. That hour is asked for again.
            last = answer.times[-1] if answer.times else position
            cut_at = last if asked.bar_size == "hour" and last > position else None
            told, query = _next_page(answer.page.next_url)
            following = cut_at or told or last + 1
            if following <= position:
                raise TemporaryError(f"{answer.url} names itself as its next page. Try again later.")
            yield replace(answer, asked=msgspec.structs.replace(answer.asked, cut_at=cut_at))
            answer, position = self._get(answer.asked, following, query), following
        raise DataError(f"{asked.ticker} has more than the limit of {MAX_PAGES} pages. Ask for fewer days.")

    def _first_page(self, asked: Asked) -> Answer:
        """Takes what the plan allows of a range that reaches the newest days."""
        end = min(asked.end, self.plan_end) if asked.start < self.plan_end else asked.end
        while True:
            try:
                answer = self._get(msgspec.structs.replace(asked, end=end), asked.start, {})
            except OutsidePlan:
                end -= DAY
                if end <= max(asked.start, self.today - MAX_PLAN_LAG):
                    raise
            else:
                if end < min(asked.end, self.plan_end):
                    log.warning("The plan refuses the newest bars, so the data ends on %s", end - DAY)
                    self.plan_end = end
                return answer

    def _get(self, asked: Asked, since: date | int, query: dict[str, str]) -> Answer:
        url = f"{self.base}/v2/aggs/ticker/{asked.ticker}/range/1/{asked.bar_size}/{since}/{asked.end - DAY}"
        status = self.client.get(url, self.file, QUERY | query, expect=(400, 401, 403)).status
        # A service that echoes the key must not get it into a raw file.
        body = redact(self.file.read_bytes().decode("latin-1")).encode("latin-1")
        if status != 200:
            raise self._refusal(status, body)
        try:
            page = msgspec.json.decode(body, type=Page)
        except (msgspec.DecodeError, RecursionError):
            page = None
        if not page or page.status not in ("OK", "DELAYED"):
            raise TemporaryError(f"{url} did not answer with bars. Try again later, or check --source.")
        return Answer(url, asked, body, page, _times(page, asked))

    def _refusal(self, status: int, body: bytes) -> SettingsError:
        said = _Refusal()
        with suppress(msgspec.DecodeError, RecursionError):
            said = msgspec.json.decode(body, type=_Refusal)
        words = f"HTTP {status}, {(said.message or said.error or 'no reason given')[:200]!r}"
        if status == 403 and said.message:
            return OutsidePlan(words)
        if status == 400:
            return SettingsError(f"{self.base} refused the request ({words}). Check the tickers and dates.")
        return SettingsError(
            f"{self.base} refused the key ({words}). Correct {KEY}, or in Airflow the password of the "
            "connection polygon_default."
        )


def _key() -> str:
    key = secret(KEY)
    if not key or not re.fullmatch(r"[!-~]+", key):
        fault = "holds a space or a character that no key has" if key else "is not set"
        raise SettingsError(
            f"{KEY} {fault}. Set it to your API key; in Airflow it is the password of the connection "
            "polygon_default."
        )
    return key


def _next_page(next_url: str) -> tuple[int | None, dict[str, str]]:
    """Where the next page begins, and its cursor. The rest of the address, its host above all, is ignored."""
    parts = urlsplit("/" + next_url.rpartition("/range/")[2].lstrip("/"))
    since = re.match(r"/\d+/\w+/(\d{1,15})/", parts.path)
    cursor = parse_qs(parts.query).get("cursor")
    return int(since[1]) if since else None, {"cursor": cursor[0]} if cursor else {}


def _times(page: Page, asked: Asked) -> list[int]:
    times = []
    for bar in page.results or []:
        # `process` rejects what cannot be read, and says why.
        with suppress(msgspec.DecodeError):
            times.append(decode_bar(bar).t)
    start, end = asked.span()
    return sorted(t for t in times if start <= t < end)
