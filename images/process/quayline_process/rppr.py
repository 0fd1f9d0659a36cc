"""`process` for the register."""

import logging
import tempfile
from pathlib import Path

from quayline import raw
from quayline.candidates import Tally, stage_snapshot
from quayline.contract import Result
from quayline.datasets.rppr import SALES
from quayline.errors import UsageError
from quayline.files import commit, read_json
from quayline.manifest import Part
from quayline.register_file import keep_register
from quayline.rejects import REJECTS, write_rejects
from quayline.store import Store
from quayline.task import Task, begin

log = logging.getLogger(__name__)


def run(task: Task) -> Result:
    fetch = _adopt(task, task.input) if task.input and _is_own_file(task.input) else raw.input_fetch(task)

    def build(draft: Path) -> tuple[list[Part], Tally]:
        from quayline.arrow import write_part
        from quayline_process.register.reading import read_register

        full, *years = ((file.covers.get("year", 0), _located(task.store, file)) for file in fetch.files)
        register = read_register(*full[1], dict(years))
        write_rejects(draft / REJECTS, register.rejects)
        return [write_part(draft, SALES, register.sales_by_year)], register.tally

    return stage_snapshot(task, fetch, build)


def convert(store: Store, file: Path | None, output: Path) -> Result:
    """`--output`: one file in, one file out."""
    if not file or not _is_own_file(file):
        raise UsageError("--output converts a register file. Pass a zip or CSV as INPUT.")
    if output.suffix.lower() != ".parquet" or not output.parent.is_dir():
        raise UsageError(f"--output {output} must end in .parquet, and be in a folder that exists.")
    from quayline.arrow import write_parquet
    from quayline_process.register.reading import read_register

    register = read_register(file, file.name)
    rejects = output.with_suffix(f".{REJECTS}")
    with tempfile.TemporaryDirectory(prefix=".quayline-", dir=output.parent) as scratch:
        draft = Path(scratch, output.name)
        if register.rejects:
            write_rejects(draft, register.rejects)
            log.warning("%s rows were rejected: see %s", f"{len(register.rejects):,}", commit(draft, rejects))
        else:
            rejects.unlink(missing_ok=True)
        write_parquet(draft, SALES, register.sales_by_year)
        commit(draft, output)
    return Result(str(output), register.tally.kept, changed=True)


def _is_own_file(path: Path) -> bool:
    return path.suffix != ".json"


def _adopt(task: Task, file: Path) -> raw.Fetch:
    """A user's own file is recorded as a fetch, which gives it a provenance and a place in the order."""
    with begin(task.store, task.dataset.step("fetch"), None, {}) as fetching:
        result = raw.record(fetching, file.name, [keep_register(fetching, file)])
    assert result.path
    return read_json(Path(result.path), raw.Fetch)


def _located(store: Store, file: raw.RawFile) -> tuple[Path, str]:
    return file.path(store), file.source.rpartition("/")[2] or file.source
