"""A real PostgreSQL server, started from the installed binaries, and fresh databases on it.

Import the fixtures `postgres` and `database` in a conftest.py.
"""

import os
import secrets
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import psycopg
import pytest

PASSWORD = "marker-3b1f-password"
# PostgreSQL refuses to run as root.
NOBODY = 65534
NOT_DURABLE = {"fsync": "off", "full_page_writes": "off"}


def find_binaries():
    folders = [Path(found).resolve().parent for found in [shutil.which("initdb")] if found]
    if shutil.which("pg_config"):
        folders.append(Path(subprocess.getoutput("pg_config --bindir")))
    folders += sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    return next((folder for folder in folders if (folder / "initdb").exists()), None)


@dataclass(frozen=True)
class Database:
    """An empty database. `url` is a plain role that may create in it; `reader_url` may only read."""

    port: int
    name: str

    def url_as(self, role):
        return f"postgresql://{role}:{PASSWORD}@127.0.0.1:{self.port}/{self.name}"

    @property
    def url(self):
        return self.url_as("writer")

    @property
    def reader_url(self):
        return self.url_as("reader")

    @property
    def env(self):
        return {"QUAYLINE_DATABASE_URL": self.url}

    def connect(self, role="writer"):
        return psycopg.connect(self.url_as(role), autocommit=True, options="-c timezone=UTC")

    def query(self, statement, parameters=None, role="writer"):
        """Runs one statement, and returns its rows if it has any."""
        with self.connect(role) as connection:
            cursor = connection.execute(statement, parameters)
            return cursor.fetchall() if cursor.description else None

    def value(self, statement, parameters=None, role="writer"):
        [(value,)] = self.query(statement, parameters, role)
        return value


class Postgres:
    def __init__(self, binaries, folder, settings):
        self.binaries, self.folder, self.settings = binaries, folder, settings
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]

    def _run(self, program, *arguments):
        user = {"user": NOBODY, "group": NOBODY, "extra_groups": []} if os.getuid() == 0 else {}
        command = [self.binaries / program, "--pgdata", self.folder / "data", *arguments]
        ran = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, **user)
        log = self.folder / "log"
        assert ran.returncode == 0, ran.stderr + (log.read_text()[-2000:] if log.exists() else "")

    def create(self):
        password = self.folder / "password"
        password.write_text(PASSWORD)
        if os.getuid() == 0:
            for path in (self.folder, password):
                os.chown(path, NOBODY, NOBODY)
        self._run(
            "initdb",
            *("--username=postgres", f"--pwfile={password}", "--auth=scram-sha-256"),
            *("--encoding=UTF8", "--locale=C.UTF-8", "--no-sync"),
        )

    def start(self):
        settings = {"port": self.port, "listen_addresses": "127.0.0.1", "unix_socket_directories": ""}
        options = " ".join(f"-c {name}='{value}'" for name, value in (settings | self.settings).items())
        self._run("pg_ctl", "start", "--log", self.folder / "log", "--options", options)

    def stop(self, mode="immediate"):
        if (self.folder / "data" / "postmaster.pid").exists():
            self._run("pg_ctl", "stop", "--mode", mode)

    def administer(self, statement):
        Database(self.port, "postgres").query(statement, role="postgres")

    @contextmanager
    def database(self, options=""):
        database = Database(self.port, f"test_{secrets.token_hex(4)}")
        self.administer(f"CREATE DATABASE {database.name} {options}")
        database.query(
            f"GRANT CREATE ON DATABASE {database.name} TO writer;"
            "GRANT CREATE ON SCHEMA public TO writer;"
            "ALTER DEFAULT PRIVILEGES FOR ROLE writer GRANT USAGE ON SCHEMAS TO reader;"
            "ALTER DEFAULT PRIVILEGES FOR ROLE writer GRANT SELECT ON TABLES TO reader",
            role="postgres",
        )
        yield database
        self.administer(f"DROP DATABASE {database.name} WITH (FORCE)")


@contextmanager
def serve(settings=NOT_DURABLE):
    """A server of its own on a free port of the loopback address."""
    binaries = find_binaries()
    if not binaries:
        pytest.skip("needs PostgreSQL's server programs: apt-get install postgresql, or put initdb on PATH")
    # Not under pytest's own folder, which no other user may enter.
    with tempfile.TemporaryDirectory(prefix="quayline-postgres-") as folder:
        server = Postgres(binaries, Path(folder), settings)
        server.create()
        try:
            server.start()
            for role in ("writer", "reader"):
                server.administer(f"CREATE ROLE {role} LOGIN PASSWORD '{PASSWORD}'")
            yield server
        finally:
            server.stop()


@pytest.fixture(scope="session")
def postgres():
    with serve() as server:
        yield server


@pytest.fixture
def database(postgres):
    with postgres.database() as fresh:
        yield fresh
