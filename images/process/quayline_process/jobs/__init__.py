"""`process` for job postings: the two source tables of the dbt project."""

from pathlib import Path

from quayline import raw
from quayline.candidates import Tally, stage_increment
from quayline.contract import Result
from quayline.manifest import Part
from quayline.task import Task


def run(task: Task) -> Result:
    def build(fetches: list[raw.Fetch], draft: Path) -> tuple[list[Part], Tally]:
        from quayline_process.jobs.sources import write_sources

        return write_sources(task.store, fetches, draft)

    return stage_increment(task, raw.input_fetch(task), build)
