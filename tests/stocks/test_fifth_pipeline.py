"""The code in docs/adding-a-pipeline.md, laid over a copy of the packages."""

import json
import re
import shutil
from pathlib import Path

import pyarrow.parquet as pq

ROOT = Path(__file__).parents[2]
LISTING = re.compile(r"^`(?:images/\w+/)?(quayline[\w/]+\.py)`[^\n]*:\n\n```python\n(.*?)```", re.S | re.M)


def test_the_documented_pipeline_runs_and_merges(quayline, tmp_path):
    for package in (ROOT / "quayline", *ROOT.glob("images/*/quayline_*")):
        shutil.copytree(package, tmp_path / package.name)
    for name, code in LISTING.findall((ROOT / "docs/adding-a-pipeline.md").read_text()):
        (tmp_path / name).write_text(code)
    source = tmp_path / "rates.json"
    for rates in ({"USD": 1.09, "GBP": 0.8}, {"USD": 1.1, "?": 1}):
        source.write_text(
            json.dumps([{"day": "2026-01-30", "currency": c, "per_euro": r} for c, r in rates.items()])
        )
        quayline("run", "rates", f"--source={source}", env={"PYTHONPATH": str(tmp_path)}, cwd=tmp_path)

    published = pq.read_table(quayline.data / "processed/rates/rates")
    assert published["per_euro"].to_pylist() == [0.8, 1.1]
