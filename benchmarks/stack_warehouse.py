"""A Compose stack's warehouse, which can be put back to a saved state faster than it can be loaded."""

from tests.support.stack import Stack

EMPTY = "template1"


def settings(stack: Stack) -> dict[str, str]:
    """What `load` needs to reach it from the host."""
    login = f"quayline_writer:{stack.secret('warehouse_writer_password')}"
    address = stack.compose("port", "warehouse", "5432").strip()
    return {"QUAYLINE_DATABASE_URL": f"postgresql://{login}@{address}/warehouse"}


def put_aside(stack: Stack, name: str) -> None:
    _as_admin(stack, f"DROP DATABASE IF EXISTS {name}", f"ALTER DATABASE warehouse RENAME TO {name}")


def restore(stack: Stack, name: str) -> None:
    copy = f"CREATE DATABASE warehouse TEMPLATE {name} STRATEGY FILE_COPY"
    _as_admin(stack, "DROP DATABASE IF EXISTS warehouse", copy)
    # A copy has the rights on its tables, but not those on the database.
    stack.compose("exec", "-T", "warehouse", "sh", "/docker-entrypoint-initdb.d/roles.sh")


def _as_admin(stack: Stack, *statements: str) -> None:
    psql = ["psql", "--username=postgres", "--set=ON_ERROR_STOP=1"]
    stack.compose("exec", "-T", "warehouse", *psql, *(f"--command={each}" for each in statements))
