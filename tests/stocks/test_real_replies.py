"""Each recorded reply, served to the whole pipeline."""

import json
from datetime import UTC, date, datetime

import pytest

from tests.stocks.service import between, dates, page, published
from tests.support.server import reply

FIELDS = {
    "o": "open",
    "h": "high",
    "l": "low",
    "c": "close",
    "v": "volume",
    "vw": "vwap",
    "n": "transactions",
}


@pytest.fixture
def recorded(real_data):
    def read(name):
        body = (real_data / "stocks" / f"{name}.json").read_bytes()
        return json.dumps(json.loads(body)["body"]).encode() if name.endswith("wrapped") else body

    return read


@pytest.mark.parametrize(
    ("name", "size", "start", "end", "rows", "first", "last"),
    [
        ("AAPL_1day_2005-04_official_mock", "day", "2005-04-01", "2005-04-05", 2, "2005-04-01", "2005-04-04"),
        ("AAPL_1day_2019-01", "day", "2019-01-01", "2019-02-01", 21, "2019-01-02", "2019-01-31"),
        ("AMZN_1day_2020-03-30_2020-04-03", "day", "2020-03-30", "2020-04-04", 5, "2020-03-30", "2020-04-03"),
        ("SPY_1day_2026-11.wrapped", "day", "2026-11-16", "2026-11-21", 5, "2026-11-16", "2026-11-20"),
        ("AMZN_1hour_2020-04-03", "hour", "2020-04-03", None, 14, "2020-04-03", "2020-04-03"),
        ("AMZN_1minute_2020-04-03", "minute", "2020-04-03", None, 484, "2020-04-03", "2020-04-03"),
        # Sizes that are not offered are read as the nearest one that is.
        ("AMZN_15minute_2020-04-03", "minute", "2020-04-03", None, 51, "2020-04-03", "2020-04-03"),
        ("AMZN_1week_2020-03", "day", "2020-03-01", "2020-04-01", 5, "2020-03-01", "2020-03-29"),
    ],
)
def test_every_value_arrives_unaltered(quayline, server, recorded, name, size, start, end, rows, first, last):
    server.answer(reply(recorded(name)))
    ran = quayline("run", "stocks", f"--bar-size={size}", *between(start, end))

    bars, served = published(quayline), json.loads(recorded(name))["results"]
    assert len(bars) == ran.result["rows"] == rows
    assert (str(bars[0]["trading_date"]), str(bars[-1]["trading_date"])) == (first, last)
    for ours, theirs in zip(bars, served, strict=True):
        assert ours["start_at"] == datetime.fromtimestamp(theirs["t"] / 1000, UTC)
        assert {key: ours[column] for key, column in FIELDS.items()} == {key: theirs[key] for key in FIELDS}
    assert "marks bars as adjusted" in ran.stderr


def test_the_documented_next_url_is_asked_of_the_configured_host(quayline, server, recorded):
    server.answer(reply(recorded("paged_openapi_example")), page())
    quayline("run", "stocks", "--bar-size=day", *between("2020-01-02", "2020-01-11"))

    following = server.requests[1]
    assert following.path == "/v2/aggs/ticker/AAPL/range/1/day/1578114000000/2020-01-10"
    assert (following.query["cursor"], following.query["adjusted"]) == ("bGltaXQ9MiZzb3J0PWFzYw", "false")
    assert dates(quayline) == [date(2020, 1, 2), date(2020, 1, 3)]


def test_a_closed_market_is_a_success_with_no_rows(quayline, server, recorded):
    server.answer(reply(recorded("empty_no_results_key")))
    ran = quayline("run", "stocks", *between("2020-04-04"))
    assert (ran.result["rows"], ran.changed) == (0, False)
    assert "2020-04-04 to 2020-04-04: no bars" in ran.stderr


def test_a_refusal_by_the_plan_is_final(quayline, server, recorded):
    server.answer(reply(recorded("error_403.wrapped"), 403))
    ran = quayline("fetch", "stocks", *between("2020-04-03"), expect=78)
    assert "outside the key's plan" in ran.error
    assert "You are not entitled to this data" in ran.error
    assert len(server.requests) == 1


def test_the_rate_limit_is_waited_out(quayline, server, recorded):
    server.answer(reply(recorded("error_429"), 429), reply(recorded("AMZN_1hour_2020-04-03")))
    assert quayline("run", "stocks", *between("2020-04-03")).result["rows"] == 14
