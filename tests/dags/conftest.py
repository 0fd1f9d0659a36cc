import os
import subprocess

import pytest

from tests.support.cli import SAFE_SETTINGS
from tests.support.stack import ROOT


@pytest.fixture(scope="session")
def airflow_python():
    """Runs Python in Airflow's own environment, with its home in the given folder."""
    python = ROOT / ".venvs/airflow/bin/python"
    if not (ROOT / ".venvs/airflow/providers").exists():
        pytest.skip("needs Airflow: run `make .venvs/airflow/providers`, as `make test` does")

    def run(folder, *arguments, expect=0, **settings):
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("AIRFLOW")}
        own = {"AIRFLOW_HOME": folder / "home", "AIRFLOW__CORE__LOAD_EXAMPLES": "false"}
        done = subprocess.run(
            [python, *arguments],
            cwd=folder,
            env=inherited | SAFE_SETTINGS | own | settings,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        assert done.returncode == expect, done.stdout[-8000:]
        return done.stdout

    return run
