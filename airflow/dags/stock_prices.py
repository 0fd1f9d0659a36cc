"""### Stock prices

Price bars from Polygon.io (now Massive), upserted into the warehouse. It needs the API key as the
password of the connection `polygon_default`.

Each run goes on from the last stored bar, so missed runs leave no gap. For older bars, trigger a run
with **Start** and **End**.
"""

from datetime import timedelta

from airflow.sdk import DAG, Asset, CronTriggerTimetable, Param

from launchers import step
from launchers.params import ACCEPT, listed

with DAG(
    "stock_prices",
    description="Hourly price bars from Polygon.io, as traded",
    doc_md=__doc__,
    tags={"quayline", "stocks"},
    schedule=CronTriggerTimetable("@hourly", timezone="UTC", run_immediately=True),
    catchup=False,
    max_active_runs=1,
    default_args={"retries": 2, "retry_delay": timedelta(minutes=3)},
    params={
        "tickers": Param(
            None,
            type=["null", "array"],
            items={"type": "string", "minLength": 1},
            title="Tickers",
            description="One a line. Empty: QUAYLINE_STOCKS_TICKERS.",
        ),
        "bar_size": Param(
            None, type=["null", "string"], enum=[None, "minute", "hour", "day"], title="Bar size"
        ),
        "start": Param(None, type=["null", "string"], format="date", title="Start", description="Included."),
        "end": Param(None, type=["null", "string"], format="date", title="End", description="Not included."),
        "accept": ACCEPT,
    },
):
    raw = step(
        "extract",
        "fetch",
        "stocks",
        timeout=timedelta(minutes=50),
        tickers=listed("tickers"),
        bar_size="{{ params.bar_size }}",
        start="{{ params.start }}",
        end="{{ params.end }}",
    )
    bars = step("transform", "process", "stocks", raw)
    verdict = step("check_quality", "check", "stocks", bars, accept=listed("accept"))
    published = step("publish", "publish", "stocks", verdict, asset=Asset("stocks", "quayline://stocks"))
    step("load", "load", "stocks", published)
