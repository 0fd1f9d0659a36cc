"""Immutable releases, and the link whose move commits one."""

import shutil
from collections.abc import Callable
from pathlib import Path

from quayline.files import commit, read_json_if_present, write_json
from quayline.manifest import MANIFEST, read_manifest
from quayline.rejects import REJECTS
from quayline.task import Task
from quayline_publish.protocol import Approved

Describe = Callable[[Task, Approved, Path], None]
"""Adds its files to a draft that already holds the tables, the verdict and the manifest."""


def recover(task: Task) -> None:
    """Undoes a publish that was killed before it moved the link, and restores a link that was lost."""
    store = task.store
    published = read_manifest(store)
    if uncommitted := read_json_if_present(_intent(task), str):
        orphan = store.releases / uncommitted
        if orphan.exists() and not (published and published.version == uncommitted):
            orphan.replace(task.scratch / "orphan")
        _intent(task).unlink()
    if not published and (releases := store.release_folders()):
        _point_latest_at(task, releases[-1])


def commit_release(task: Task, approved: Approved, describe: Describe) -> None:
    task.save(approved.manifest.version, _intent(task))
    _point_latest_at(task, _write_release(task, approved, describe))
    _intent(task).unlink()


def _intent(task: Task) -> Path:
    return task.store.state / "releasing.json"


def _point_latest_at(task: Task, release: Path) -> None:
    latest = task.store.published
    if latest.is_dir() and not latest.is_symlink():
        # A copy of the data folder that followed links has a second copy of a release here.
        latest.replace(task.scratch / "copied-latest")
    link = task.scratch / "latest"
    link.symlink_to(release.name)
    commit(link, latest)


def _write_release(task: Task, approved: Approved, describe: Describe) -> Path:
    draft = task.scratch / "release"
    draft.mkdir()
    staged = approved.staged
    tables = [staged.folder / part.file for part in staged.candidate.parts]
    for file in (*tables, staged.folder / REJECTS, *approved.verdict_folder.iterdir()):
        shutil.copyfile(file, draft / file.name)
    write_json(draft / MANIFEST, approved.manifest)
    describe(task, approved, draft)
    return commit(draft, task.store.releases / approved.manifest.version)
