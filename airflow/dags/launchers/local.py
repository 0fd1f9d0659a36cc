"""A step as a subprocess, from an environment of its own."""

import os
import shutil
import subprocess
from pathlib import Path
from tempfile import NamedTemporaryFile

from airflow.sdk import Context
from airflow.sdk.exceptions import AirflowFailException

from launchers.base import Step
from launchers.outcome import Outcome

# Airflow's own variables, its keys among them, stay behind.
INHERITED = ("PATH", "HOME", "LANG", "LC_ALL", "TMPDIR", "QUAYLINE_DATA_DIR")


class LocalStep(Step):
    process: subprocess.Popen[str] | None = None

    def launch(
        self, context: Context, arguments: list[str], settings: dict[str, str], secrets: dict[str, str]
    ) -> Outcome:
        program = shutil.which(os.environ.get("QUAYLINE_PROGRAM") or "quayline")
        if not program:
            raise AirflowFailException("The quayline command is not found. Set QUAYLINE_PROGRAM to its path.")
        inherited = {name: os.environ[name] for name in INHERITED if name in os.environ}
        with (
            NamedTemporaryFile(prefix="quayline-result-") as result,
            subprocess.Popen(
                [program, self.step, *arguments],
                env=inherited | settings | secrets | {"QUAYLINE_RESULT_FILE": result.name},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                errors="replace",
            ) as self.process,
        ):
            try:
                for line in self.process.stdout or ():
                    self.log.info("%s", line.rstrip())
                return Outcome(self.process.wait(), Path(result.name).read_text())
            finally:
                self.process.kill()

    def on_kill(self) -> None:
        if self.process:
            self.process.terminate()
