"""What each raw file added, so that it is parsed once and a day is rebuilt without reading the history."""

import shutil
from collections.abc import Callable, Iterator
from datetime import date
from pathlib import Path

import msgspec

from quayline.candidates import Tally
from quayline.errors import DataError
from quayline.files import commit, read_json_if_present
from quayline.raw import RawFile, fetch_numbers, read_fetch
from quayline.rejects import Reject
from quayline.task import Task
from quayline_process.events.logs import LogReader, one_begins_the_other, opening_of
from quayline_process.events.replies import read_reply
from quayline_process.events.views import ViewWriter

_REJECTS = "rejects.jsonl"


class Entry(msgspec.Struct, frozen=True):
    """A reply, or those lines of a log that no earlier fetch had."""

    name: str
    fetch: int
    file: RawFile
    days: list[str]
    tally: Tally

    @property
    def is_reply(self) -> bool:
        return "day" in self.file.covers


class _Log(msgspec.Struct, frozen=True):
    """The longest copy yet of one log."""

    file: str
    opening: str
    lines: int


class _Book(msgspec.Struct):
    fetch: int = 0
    entries: list[Entry] = []
    logs: list[_Log] = []


class Ledger:
    """A cache in `staged/`. Fetches are entered in order, so it follows from `raw/` and the code alone."""

    def __init__(self, task: Task, include: tuple[str, ...]) -> None:
        self._task, self._include = task, include
        self._folder = task.store.staged / f"views-{task.recipe}"
        for outdated in set(task.store.staged.glob("views-*")) - {self._folder}:
            shutil.rmtree(outdated.replace(task.scratch / outdated.name))
        self._book = read_json_if_present(self._folder / "ledger.json", _Book) or _Book()

    def up_to(self, fetch: int) -> list[Entry]:
        """The entries of this fetch and all before it, oldest first."""
        if fetch > self._book.fetch:
            for number in fetch_numbers(self._task.store):
                if self._book.fetch < number <= fetch:
                    for place, file in enumerate(read_fetch(self._task.store, number).files):
                        self._enter(file, number, f"{number}.{place}")
            self._book.fetch = fetch
            self._task.save(self._book, self._folder / "ledger.json")
        return [entry for entry in self._book.entries if entry.fetch <= fetch]

    def folder_of(self, entry: Entry) -> Path:
        return self._folder / entry.name

    def rejects_of(self, entry: Entry) -> Iterator[Reject]:
        with (self.folder_of(entry) / _REJECTS).open("rb") as lines:
            yield from (msgspec.json.decode(line, type=Reject) for line in lines)

    def _enter(self, file: RawFile, fetch: int, name: str) -> None:
        path = self._raw_path(file.name)
        writer = ViewWriter(self._task.scratch / name)
        with (writer.folder / _REJECTS).open("wb") as rejects:

            def reject(row: Reject) -> None:
                rejects.write(msgspec.json.encode(row) + b"\n")

            if day := file.covers.get("day"):
                tally = read_reply(path, file.source, date.fromisoformat(day), writer, reject)
            else:
                tally = self._read_log(file, writer, reject)
        writer.flush()
        entry = Entry(name, fetch, file, sorted(writer.days), tally)
        # A killed run may have left it.
        shutil.rmtree(self.folder_of(entry), ignore_errors=True)
        commit(writer.folder, self.folder_of(entry))
        self._book.entries.append(entry)

    def _read_log(self, file: RawFile, writer: ViewWriter, reject: Callable[[Reject], object]) -> Tally:
        path = self._raw_path(file.name)
        opening = opening_of(path)
        copies = (
            log
            for log in self._book.logs
            if log.opening == opening and one_begins_the_other(self._raw_path(log.file), path)
        )
        earlier = max(copies, key=lambda log: log.lines, default=None)
        known_lines = earlier.lines if earlier else 0
        reader = LogReader(path, file.source, self._include)
        tally = reader.read(writer, reject, skip=known_lines)
        if reader.lines > known_lines:
            others = [log for log in self._book.logs if log is not earlier]
            self._book.logs = [*others, _Log(file.name, opening, reader.lines)]
        return tally

    def _raw_path(self, name: str) -> Path:
        path = self._task.store.raw / "files" / name
        if not path.exists():
            raise DataError(f"{path} is gone, and days are rebuilt from it. Restore it from a backup.")
        return path
