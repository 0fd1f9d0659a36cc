"""`check` for the register: its own checks, and what changed since the last release."""

from pathlib import Path
from typing import TYPE_CHECKING

from quayline.contract import Result
from quayline.datasets.rppr_changes import CHANGES, CHANGES_FILE
from quayline.task import Task
from quayline.verdict import Finding
from quayline_check import judge

if TYPE_CHECKING:
    from quayline_check.comparison import Comparison


def run(task: Task, accept: tuple[str, ...]) -> Result:
    return judge.run(task, accept, _own_checks)


def _own_checks(comparison: "Comparison", draft: Path) -> list[Finding]:
    from quayline.arrow import write_parquet
    from quayline_check.changes import COMPARED, find_changes, no_changes
    from quayline_check.coverage import coverage_findings

    [part] = comparison.candidate.parts
    new, old = comparison.rows(part), comparison.published_rows(part, COMPARED.names)
    write_parquet(draft / CHANGES_FILE, CHANGES, no_changes() if old is None else find_changes(old, new))
    return coverage_findings(new, old, comparison.candidate.fetched_at.date())
