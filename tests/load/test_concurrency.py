"""Readers, editors, other loads and `publish`, at the same time as a load."""

import shutil
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from quayline.errors import TemporaryError
from quayline_load import connection
from tests.load.invented import Folder, as_loaded, thing, things_in
from tests.load.waiting import until_a_load_waits

ROWS = [thing(number, day=1 + number // 3) for number in range(6)]
COUNTS = "SELECT (SELECT count(*) FROM things), (SELECT count(*) FROM days)"


@pytest.mark.parametrize("edit", ["SELECT", "UPDATE things SET note = ''"], ids=["update", "reload"])
def test_an_older_snapshot_keeps_its_rows(folder, database, edit):
    folder.load(ROWS)
    database.query(edit)
    with database.connect("reader") as reader:
        reader.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
        folder.load(ROWS[:2])
        assert reader.execute(COUNTS).fetchone() == (6, 2)
    assert database.query(COUNTS) == [(2, 1)]


def test_a_snapshot_older_than_the_table_does_not_find_it_empty(folder, database):
    with database.connect("reader") as reader:
        reader.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
        folder.load(ROWS)
        assert reader.execute(COUNTS).fetchone() == (6, 2)


def test_tables_change_together_and_no_reader_waits(folder, database):
    folder.load(ROWS)
    with ThreadPoolExecutor() as pool, database.connect() as blocker:
        blocker.execute("BEGIN; LOCK days IN SHARE MODE")
        loading = pool.submit(folder.load, ROWS[:2])
        until_a_load_waits(database)
        assert database.query(COUNTS, role="reader") == [(6, 2)]
        blocker.execute("COMMIT")
        assert loading.result().changed
    assert database.query(COUNTS) == [(2, 1)]


def test_an_edit_that_commits_during_a_load_is_undone(folder, database):
    folder.load(ROWS)
    with ThreadPoolExecutor() as pool, database.connect() as editor:
        editor.execute("BEGIN; UPDATE things SET note = 'mine' WHERE number = 0")
        loading = pool.submit(folder.load, ROWS[:-1])
        until_a_load_waits(database)
        editor.execute("COMMIT")
        loading.result()
    assert things_in(database) == as_loaded(ROWS[:-1])


def test_a_lock_that_is_never_released_is_worth_a_retry(versioned, database, monkeypatch):
    monkeypatch.setattr(connection, "LOCK_SECONDS", 0.05)
    versioned.load(ROWS)
    with database.connect() as blocker:
        blocker.execute("BEGIN; LOCK things")
        with pytest.raises(TemporaryError, match="pg_stat_activity"):
            versioned.load()


def test_of_first_loads_at_once_one_does_the_work(versioned, database, tmp_path):
    database.query(
        f"ALTER DATABASE {database.name} SET default_transaction_isolation = serializable", role="postgres"
    )
    versioned.publish(ROWS)
    copies = [shutil.copytree(versioned.store.root, tmp_path / str(n), symlinks=True) for n in range(4)]
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda root: Folder(root, versioned=True).load(schema="new"), copies))
    assert sum(result.changed for result in results) == 1
    assert things_in(database, "new.things") == as_loaded(ROWS)


def test_a_load_waits_for_a_running_publish(partitioned, database, caplog):
    caplog.set_level("INFO")
    partitioned.publish(ROWS)
    with ThreadPoolExecutor() as pool:
        with partitioned.store.lock("publish"):
            loading = pool.submit(partitioned.load)
            while "Waiting" not in caplog.text:
                assert not loading.done()
                time.sleep(0.01)
            partitioned.publish(ROWS[1:])
        loading.result()
    assert things_in(database) == as_loaded(ROWS[1:])
