"""The register that the tests of whole runs use, and the table that every way of running must give."""

import os
from pathlib import Path

import pyarrow.parquet as pq
import requests

from quayline.demo import serve
from tests.support.cli import Quayline


def register_zip():
    """The real register where QUAYLINE_TEST_DATA has it, and otherwise the generated one."""
    if folder := os.environ.get("QUAYLINE_TEST_DATA"):
        return Path(folder, "register/PPR-ALL.zip").read_bytes()
    with serve() as settings:
        return requests.get(settings["QUAYLINE_RPPR_SOURCE"], timeout=60).content


def published_sales(data):
    return pq.read_table(data / "processed/processed_data.parquet")


def sales_of_quayline_run(source, data):
    Quayline(data)("run", "rppr", "--source", source)
    return published_sales(data)
