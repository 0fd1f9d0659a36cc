"""What `check` found, and what `publish` may therefore do."""

from datetime import datetime
from typing import Literal

import msgspec

from quayline.candidates import Tally

VERDICT = "checks.json"
MAX_ROW_LOSS = 0.01

Outcome = Literal["passed", "failed", "unchanged", "superseded"]


class Finding(msgspec.Struct, frozen=True):
    check: str
    status: Literal["passed", "warning", "failed", "accepted"]
    detail: str
    """The figures, in a sentence."""

    @classmethod
    def of(cls, check: str, faults: list[str], otherwise: str) -> "Finding":
        """Failed with `faults` if there are any, else passed."""
        return cls(check, "failed", "; ".join(faults)) if faults else cls(check, "passed", otherwise)


class Verdict(msgspec.Struct, frozen=True):
    dataset: str
    outcome: Outcome
    checked_at: datetime
    candidate: str
    """The name of the candidate's folder."""
    fetch: int
    base: str | None
    """The published version that it was compared with."""
    base_parts: dict[str, str]
    """The checksums, in that version, of the files that the candidate would replace."""
    tally: Tally
    findings: list[Finding]

    @property
    def failures(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.status == "failed"]
