"""`load` for every dataset: brings its tables in PostgreSQL to what is published now."""

import logging

from quayline.contract import Result, secret
from quayline.errors import SettingsError
from quayline.task import Task

log = logging.getLogger(__name__)


def run(task: Task, schema: str) -> Result:
    if not secret("QUAYLINE_DATABASE_URL"):
        log.info("No database is set (QUAYLINE_DATABASE_URL), so nothing is loaded")
        return Result(skipped=True)
    raise SettingsError("This build cannot load a database yet. Unset QUAYLINE_DATABASE_URL.")
