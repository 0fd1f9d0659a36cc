"""Runs the command line as users do."""

import json
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

# Nothing listens here, so a test that forgets its source cannot call the real one.
NOWHERE = "http://127.0.0.1:9"
SAFE_SETTINGS = {
    "QUAYLINE_RPPR_SOURCE": f"{NOWHERE}/PPR-ALL.zip",
    "QUAYLINE_STOCKS_SOURCE": NOWHERE,
    "QUAYLINE_JOBS_SOURCE": NOWHERE,
    "QUAYLINE_HTTP_BACKOFF_SECONDS": "0.01",
}


@dataclass
class Ran:
    code: int
    stdout: str
    stderr: str
    result: dict | None

    @property
    def path(self):
        return Path(self.stdout.strip())

    @property
    def changed(self):
        return self.result["changed"]

    @property
    def error(self):
        return self.result["error"]


class Quayline:
    def __init__(self, data):
        self.data = Path(data)
        self.env = SAFE_SETTINGS | {"QUAYLINE_DATA_DIR": str(data)}

    def start(self, *arguments, env=None, prefix=(), **options):
        return subprocess.Popen(
            [*prefix, sys.executable, "-m", "quayline", *map(str, arguments)],
            env=os.environ | self.env | (env or {}),
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            **options,
        )

    def __call__(self, *arguments, expect=0, env=None, **options):
        """Demands the exit code `expect`, unless it is None, and never a traceback."""
        with tempfile.NamedTemporaryFile("r") as file:
            process = self.start(*arguments, env={"QUAYLINE_RESULT_FILE": file.name} | (env or {}), **options)
            stdout, stderr = process.communicate()
            result = json.loads(file.read() or "null")
        assert "Traceback" not in stderr, stderr
        assert expect in (None, process.returncode), f"exit {process.returncode}:\n{stderr}"
        return Ran(process.returncode, stdout, stderr, result)
