"""The events tables as a plain pandas script would make them: python events_pandas.py LOG FOLDER.

It shares no code with Quayline, so its output is also a check of Quayline's.
"""

import sys
from pathlib import Path

import pandas as pd

ASSET = (
    r"\.(?:css|js|mjs|map|wasm|webmanifest|png|jpe?g|gif|svg|webp|avif|ico|bmp|tiff?|woff2?|ttf|otf|eot"
    r"|mp3|mp4|m4a|ogg|wav|webm|mov|swf)$|^/robots\.txt$|/sitemap[^/]*\.xml(?:\.gz)?$"
)
BOT = (
    r"(?:^|[^u]|[^c]u)bot(?:[^a-z]|$)|crawl|spider|slurp|scraper|archiver|externalhit|mediapartners"
    r"|google-|-google|https?://|\w@\w+\.\w|feed|rss|headless|phantomjs|lighthouse|monitor|pingdom|uptime"
    r"|healthcheck|kube-probe|check_http|internal dummy connection"
    r"|^(?:curl|wget|python|java|ruby|php|go-http|libwww|lwp|apache-httpclient|axios|node|scrapy|postman)"
)


def main(log: str, folder: Path) -> None:
    columns = {0: "user_ip", 3: "time", 4: "zone", 5: "request", 6: "status", 9: "agent"}
    lines = pd.read_csv(log, sep=" ", header=None, usecols=list(columns), escapechar="\\").rename(
        columns=columns
    )
    lines = lines[(lines.status < 400) & ~lines.agent.str.contains(BOT, case=False)]
    lines["page"] = lines.request.str.replace(r"^\S+ ([^ ?#]*).*", r"\1", regex=True)
    views = lines[~lines.page.str.contains(ASSET, case=False)]
    views["at"] = pd.to_datetime(views.time + views.zone, format="[%d/%b/%Y:%H:%M:%S%z]", utc=True)
    views["date"] = views["at"].dt.floor("D")

    user_day = ["date", "user_ip"]
    views = views[[*user_day, "at", "page"]].sort_values([*user_day, "at"])
    views["is_new"] = ~(views.groupby(user_day)["at"].diff() < pd.Timedelta(minutes=30))
    views["visit_number"] = views.groupby(user_day).is_new.cumsum()
    counts = {"events": ("page", "size"), "distinct_pages": ("page", "nunique")}
    visits = views.groupby([*user_day, "visit_number"]).agg(
        started_at=("at", "min"), ended_at=("at", "max"), **counts
    )
    visits["seconds"] = (visits.ended_at - visits.started_at).dt.total_seconds().astype(int)
    users = views.groupby(user_day).agg(**counts)
    users = users.join(visits.groupby(user_day).seconds.agg(visits="size", seconds="sum"))
    for name, table in (("daily_users", users), ("visits", visits)):
        table.reset_index().to_parquet(folder / f"{name}.parquet")


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
