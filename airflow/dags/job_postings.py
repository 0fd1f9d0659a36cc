"""### Job postings

Reads Arbeitnow's whole feed, models it with dbt and loads the result into the warehouse. Postings that
have left the feed stay. A failed dbt test stops the publish.

The feed cannot be asked for the past, so a backfill only reads today's feed again.
"""

from datetime import timedelta

from airflow.sdk import DAG, Asset, CronTriggerTimetable

from launchers import step
from launchers.params import ACCEPT, listed

with DAG(
    "job_postings",
    description="Job postings from Arbeitnow, modelled with dbt",
    doc_md=__doc__,
    tags={"quayline", "jobs"},
    schedule=CronTriggerTimetable("@daily", timezone="UTC", run_immediately=True),
    catchup=False,
    max_active_runs=1,
    default_args={"retries": 2, "retry_delay": timedelta(minutes=5)},
    params={"accept": ACCEPT},
):
    raw = step("ingest", "fetch", "jobs", timeout=timedelta(hours=1))
    postings = step("process_data", "process", "jobs", raw)
    models = step("dbt_build", "dbt", "jobs", postings)
    verdict = step("check_quality", "check", "jobs", models, accept=listed("accept"))
    published = step("publish", "publish", "jobs", verdict, asset=Asset("jobs", "quayline://jobs"))
    step("publish_to_backend", "load", "jobs", published)
