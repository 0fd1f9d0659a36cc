"""`process` for site events: each day that has news is rebuilt from all the raw files that cover it."""

from pathlib import Path

from quayline import raw
from quayline.candidates import Tally, stage_increment
from quayline.contract import Result
from quayline.manifest import Part
from quayline.task import Task


def run(task: Task, include: tuple[str, ...]) -> Result:
    def build(fetches: list[raw.Fetch], draft: Path) -> tuple[list[Part], Tally]:
        from quayline_process.events.rebuild import rebuild_days

        return rebuild_days(task, fetches, draft, include)

    return stage_increment(task, raw.input_fetch(task), build)
