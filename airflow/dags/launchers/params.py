"""Params that more than one DAG has. One left empty leaves the step's own setting in force."""

from airflow.sdk import Param

ACCEPT = Param(
    None,
    type=["null", "array"],
    items={"type": "string", "pattern": "^[a-z0-9_.]+$"},
    title="Checks to accept",
    description="Names of failed checks to pass this once, one a line. The verdict records them.",
)
SOURCE = Param(
    None,
    type=["null", "string"],
    maxLength=2000,
    # The step decides, once links are resolved. This refuses the plain cases before a run is made, and a
    # URL with a password, which every reader of the run would see.
    pattern=r"^(https?://[^\s/@]+(/\S*)?|(?!/|.*://|(.*/)?\.\.(/|$)).*)$",
    title="Source",
    description="An http(s) URL, or a file in the data folder, relative to it. Empty: the usual source.",
)


def listed(name: str) -> str:
    """The template that gives a list param as a step takes it."""
    return f"{{{{ (params.{name} or []) | join(',') }}}}"
