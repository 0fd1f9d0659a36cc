"""`check` for the register."""

from pathlib import Path
from typing import TYPE_CHECKING

from quayline.contract import Result
from quayline.task import Task
from quayline.verdict import Finding
from quayline_check import judge

if TYPE_CHECKING:
    from quayline_check.comparison import Comparison


def run(task: Task, accept: tuple[str, ...]) -> Result:
    return judge.run(task, accept, _own_checks)


def _own_checks(comparison: "Comparison", draft: Path) -> list[Finding]:
    from quayline_check.coverage import coverage_findings

    [part] = comparison.candidate.parts
    new, old = comparison.rows(part), comparison.published_rows(part)
    return coverage_findings(new, old, comparison.candidate.fetched_at.date())
