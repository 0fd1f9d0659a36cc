"""Immutable releases, and the link whose move commits one."""

import shutil
from collections.abc import Callable
from pathlib import Path

from quayline.files import commit, read_json, write_json
from quayline.manifest import MANIFEST, Manifest
from quayline.rejects import REJECTS
from quayline.task import Task
from quayline_publish.protocol import Approved


def commit_release(task: Task, approved: Approved, describe: Callable[[Approved, Path], None]) -> None:
    """`describe` adds its files to a draft that already holds the tables, the verdict and the manifest."""
    release = _left_uncommitted(task, approved.manifest) or _write_release(task, approved, describe)
    latest = task.store.published
    if latest.is_dir() and not latest.is_symlink():
        # A copy of the data folder that followed links has a second copy of a release here.
        latest.replace(task.scratch / "copied-latest")
    link = task.scratch / "latest"
    link.symlink_to(release.name)
    commit(link, latest)


def _left_uncommitted(task: Task, wanted: Manifest) -> Path | None:
    """This same release, from a publish that was killed just before it moved the link."""
    newest = max(task.store.releases.glob(f"[0-9]*/{MANIFEST}"), default=None)
    if not newest:
        return None
    found = read_json(newest, Manifest)
    is_same = (found.parts, found.previous_version) == (wanted.parts, wanted.previous_version)
    return newest.parent if is_same else None


def _write_release(task: Task, approved: Approved, describe: Callable[[Approved, Path], None]) -> Path:
    draft = task.scratch / "release"
    draft.mkdir()
    staged = approved.staged
    tables = [staged.folder / part.file for part in staged.candidate.parts]
    for file in (*tables, staged.folder / REJECTS, *approved.verdict_folder.iterdir()):
        shutil.copyfile(file, draft / file.name)
    write_json(draft / MANIFEST, approved.manifest)
    describe(approved, draft)
    return commit(draft, task.store.releases / approved.manifest.version)
