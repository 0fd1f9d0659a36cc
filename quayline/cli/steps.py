"""`quayline <step> <dataset> [INPUT]`: one step, alone."""

import importlib
from pathlib import Path
from typing import Any

import click

from quayline.cli.options import click_option, data_dir_option
from quayline.contract import Result, report
from quayline.datasets import all_datasets
from quayline.errors import UsageError
from quayline.own_files import demand_writable
from quayline.pipeline import Dataset, Step
from quayline.store import Store
from quayline.task import execute

SUMMARIES = {
    "fetch": "Download a source, and keep the bytes as served.",
    "process": "Turn raw files into typed candidate tables.",
    "enrich": "Add each sale's area and its home's history.",
    "dbt": "Build and test the SQL models.",
    "check": "Judge a candidate by its schema and what is published.",
    "publish": "Turn a passed candidate into the files that people use.",
    "load": "Bring PostgreSQL to what is published.",
}


def step_groups() -> list[click.Command]:
    groups: dict[str, click.Group] = {}
    for dataset in all_datasets().values():
        for step in dataset.steps:
            group = click.Group(
                step.name, help=SUMMARIES.get(step.name, step.help), subcommand_metavar="DATASET [ARGS]..."
            )
            groups.setdefault(step.name, group).add_command(_step_command(dataset, step))
    return list(groups.values())


def finish(result: Result) -> None:
    if result.path:
        click.echo(result.path)
    report(result)


def _step_command(dataset: Dataset, step: Step) -> click.Command:
    def run(data_dir: Path, input: str | None = None, output: Path | None = None, **options: Any) -> None:
        if input == "":
            raise UsageError("INPUT is empty. Pass the path that the step before printed, or leave it out.")
        path, store = Path(input) if input else None, Store(data_dir, dataset)
        if output:
            demand_writable(output, [".parquet"], [path] if path else [], store)
            finish(importlib.import_module(step.module).convert(store, path, output, **options))
        else:
            finish(execute(store, step, path, options))

    parameters: list[click.Parameter] = [click_option(dataset, option) for option in step.options]
    description = step.help
    if earlier := dataset.before(step):
        parameters.append(click.Argument(["input"], required=False))
        description += f"\n\nINPUT is the path that `{earlier[-1].name}` printed; left out, it is the newest."
    command = click.Command(
        dataset.name, callback=run, params=parameters, help=description, short_help=dataset.title
    )
    return data_dir_option(command)
