"""`publish` for the register: a release, then the Parquet and CSV files in `processed/`."""

import shutil
from functools import partial
from pathlib import Path

from quayline.contract import Result
from quayline.datasets.rppr import DATASET, SALES
from quayline.datasets.rppr_changes import CHANGES
from quayline.errors import DataError
from quayline.files import commit, read_json_if_present, sha256
from quayline.manifest import Manifest
from quayline.task import Task
from quayline_publish.protocol import Approved, publish
from quayline_publish.releases import commit_release, recover


def run(task: Task) -> Result:
    recover(task)
    manifest, changed = publish(task, partial(commit_release, describe=_describe), _align_processed)
    return Result(str(task.store.current_parquet), manifest.rows(SALES.name) if manifest else 0, changed)


def _describe(approved: Approved, draft: Path) -> None:
    from quayline_publish.datapackage import write_datapackage
    from quayline_publish.register.credits import ROUTING_KEYS_CREDIT
    from quayline_publish.register.report import write_report

    assert DATASET.credit
    write_report(draft, approved.manifest, approved.verdict)
    credits = (DATASET.credit, ROUTING_KEYS_CREDIT)
    write_datapackage(draft, DATASET, approved.manifest, (SALES, CHANGES), credits)


def _align_processed(task: Task, manifest: Manifest) -> None:
    parquet = task.store.current_parquet
    csv = parquet.with_suffix(".csv")
    marker = task.store.state / "processed.json"

    def stamp() -> str:
        stats = [file.stat() for file in (parquet, csv) if file.exists()]
        return f"{manifest.version} {[(stat.st_size, stat.st_mtime_ns) for stat in stats]}"

    [part] = manifest.parts
    released = task.store.releases / manifest.version / part.file
    if read_json_if_present(marker, str) == stamp() and released.exists():
        return
    from quayline_publish.spreadsheet import write_csv

    if sha256(released) != part.sha256:
        raise DataError(f"{released} has been changed since it was published. Restore it from a backup.")
    shutil.copyfile(released, task.scratch / parquet.name)
    write_csv(released, SALES, task.scratch / csv.name, typed_by_people=("address", "eircode"))
    for file in (parquet, csv):
        commit(task.scratch / file.name, file)
    task.save(stamp(), marker)
