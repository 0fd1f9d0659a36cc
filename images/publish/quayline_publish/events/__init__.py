"""`publish` for site events: the days' partitions, then the report."""

from quayline.contract import Result
from quayline.task import Task
from quayline_publish import partitions


def run(task: Task) -> Result:
    return partitions.run(task)
