"""Reaches a verdict on a candidate, once for each candidate and published version."""

import logging
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

from quayline.candidates import Staged, make_once
from quayline.contract import Result
from quayline.errors import DataError
from quayline.files import fingerprint, read_json, write_json
from quayline.manifest import Manifest, is_superseded, read_manifest, read_settled
from quayline.task import Task
from quayline.verdict import VERDICT, Finding, Verdict

if TYPE_CHECKING:
    from quayline_check.comparison import Comparison

OwnChecks = Callable[["Comparison", Path], list[Finding]]
"""A dataset's own checks. They may write files, such as its changes, into the verdict's folder."""

log = logging.getLogger(__name__)


def run(task: Task, accept: tuple[str, ...], own_checks: OwnChecks | None = None) -> Result:
    staged = Staged.input_of(task)
    _demand_complete(task, staged)
    base = read_manifest(task.store)
    superseded = is_superseded(task.store, staged.candidate.fetch)

    def make(draft: Path) -> None:
        write_json(draft / VERDICT, _verdict(task, staged, base, superseded, accept, own_checks, draft))

    inputs = fingerprint(staged.folder.name, base and base.version, superseded)
    folder, is_new = make_once(task, staged.candidate.fetch, inputs, make)
    verdict = read_json(folder / VERDICT, Verdict)
    for finding in verdict.findings:
        log.info("%-8s %s: %s", finding.status, finding.check, finding.detail)
    if verdict.failures:
        raise DataError(_failure_message(task, verdict, folder))
    log.info("Verdict: %s", verdict.outcome)
    rows = sum(part.rows for part in staged.candidate.parts)
    return Result(str(folder / VERDICT), rows, changed=is_new and verdict.outcome == "passed")


def _demand_complete(task: Task, staged: Staged) -> None:
    dataset = task.dataset
    if staged.folder.parent.resolve() != task.store.staged.resolve():
        raise DataError(
            f"{staged.folder} is not a candidate in {task.store.staged}. Check the dataset and --data-dir."
        )
    for step in dataset.before(task.step)[1:]:
        if step.name not in staged.candidate.recipes:
            raise DataError(
                f"This candidate has not been through {step.name}. "
                f"Run `quayline {step.name} {dataset.name}`, and check the path that it prints."
            )


def _verdict(
    task: Task,
    staged: Staged,
    base: Manifest | None,
    superseded: bool,
    accept: tuple[str, ...],
    own_checks: OwnChecks | None,
    draft: Path,
) -> Verdict:
    candidate = staged.candidate
    published = {part.file: part.sha256 for part in base.parts} if base else {}
    same_bytes = all(published.get(part.file) == part.sha256 for part in candidate.parts)
    findings: list[Finding] = []
    settled = read_settled(task.store)
    is_published = staged.folder.name in (base and base.candidate, settled and settled.candidate)
    # The same bytes may hide new rows that were all rejected.
    if not superseded and (not same_bytes or (candidate.tally.rejected and not is_published)):
        from quayline_check.comparison import Comparison
        from quayline_check.standard import examine

        comparison = Comparison(task.store, staged, base)
        findings = examine(comparison, own_checks, draft)
        findings = [
            Finding(f.check, "accepted", f.detail) if f.status == "failed" and f.check in accept else f
            for f in findings
        ]
    failed = any(finding.status == "failed" for finding in findings)
    unchanged = not superseded and not failed and (same_bytes or comparison.is_unchanged())
    return Verdict(
        dataset=candidate.dataset,
        outcome="superseded"
        if superseded
        else "failed"
        if failed
        else "unchanged"
        if unchanged
        else "passed",
        checked_at=datetime.now(UTC),
        candidate=staged.folder.name,
        fetch=candidate.fetch,
        base=base.version if base else None,
        base_parts={part.file: published[part.file] for part in candidate.parts if part.file in published},
        tally=candidate.tally,
        findings=findings,
    )


def _failure_message(task: Task, verdict: Verdict, folder: Path) -> str:
    names = [finding.check for finding in verdict.failures]
    acceptable = task.step.options[0].type.choices
    fix = (
        f"If this is expected, run again with --accept {','.join(names)} (the DAG param `accept`)."
        if set(names) <= set(acceptable)
        else f"Correct the source or the step that made it; {folder / VERDICT} has every check."
    )
    failures = " ".join(f"{finding.check}: {finding.detail}." for finding in verdict.failures)
    return f"Checks failed, so nothing was published. {failures} {fix}"
