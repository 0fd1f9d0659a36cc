"""Prints docs/data-dictionary.md, from the tables' declarations. `make docs` runs it."""

from collections.abc import Iterator
from datetime import date

from quayline.datasets import all_datasets
from quayline.datasets.rppr_changes import CHANGES
from quayline.pipeline import Dataset
from quayline.schema import Column, Table

MOST_VALUES_LISTED = 12
# Tables that are published beside a dataset's own, and not loaded into PostgreSQL.
FURTHER_TABLES = {"rppr": (CHANGES,)}

INTRODUCTION = """\
# Data dictionary

Every published table and column. `make docs` writes this page from the declarations in
`quayline/datasets/`, so edit those and not the page.

A `decimal` is float64 in Parquet and `numeric` in PostgreSQL. A `timestamp` is in UTC, to the microsecond.
A column holds no nulls unless its type says so.
"""


def dataset_lines(dataset: Dataset) -> Iterator[str]:
    yield f"## `{dataset.name}`: {dataset.title}\n"
    if dataset.credit:
        yield f"Source: [{dataset.credit.publisher}]({dataset.credit.url}). {dataset.credit.terms}\n"
    for table in (*dataset.tables, *FURTHER_TABLES.get(dataset.name, ())):
        yield from table_lines(dataset, table)


def table_lines(dataset: Dataset, table: Table) -> Iterator[str]:
    place = (
        f"releases/{dataset.name}/<version>/{table.name}.parquet"
        if dataset.versioned
        else f"processed/{dataset.name}/{table.name}/"
    )
    yield f"### `{table.name}`\n\n{table.description}\n"
    yield f"In `{place}`. Key: {', '.join(f'`{name}`' for name in table.key)}.\n"
    yield "| Column | Type | Meaning | Values |\n|---|---|---|---|"
    for column in table.columns:
        kind = column.type.replace("_", " ") + (" or null" if column.nullable else "")
        cells = (f"`{column.name}`", kind, column.description, allowed(column))
        yield "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"
    yield ""


def allowed(column: Column) -> str:
    values = [f"`{value}`" for value in dict.fromkeys(column.values)]
    if len(values) > MOST_VALUES_LISTED:
        return f"one of {len(values)}, such as {values[0]}"
    limits = {"from": column.minimum, "up to": column.maximum}
    return ", ".join(values) or " ".join(
        f"{side} {limit if isinstance(limit, date) else format(limit, ',')}"
        for side, limit in limits.items()
        if limit is not None
    )


if __name__ == "__main__":
    datasets = sorted(all_datasets().values(), key=lambda dataset: (not dataset.versioned, dataset.name))
    lines = [INTRODUCTION, *(line for dataset in datasets for line in dataset_lines(dataset))]
    print("\n".join(lines).rstrip())
