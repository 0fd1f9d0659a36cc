"""`quayline run <dataset>`: a whole pipeline in one process."""

import logging
from pathlib import Path
from typing import Any

import click

from quayline.cli.options import click_option, data_dir_option
from quayline.cli.steps import finish
from quayline.datasets import all_datasets
from quayline.pipeline import Dataset
from quayline.store import Store
from quayline.task import execute

log = logging.getLogger(__name__)


def _pipeline_command(dataset: Dataset) -> click.Command:
    def run(data_dir: Path, **given: Any) -> None:
        for step in dataset.steps:
            step.demand_installed()
        store = Store(data_dir, dataset)
        results, path = {}, None
        with store.lock("run"):
            for step in dataset.steps:
                log.info("== %s", step.name)
                options = {option.name: given[option.name] for option in step.options if option.in_run}
                result = results[step.name] = execute(store, step, path, options)
                path = Path(result.path) if result.path else None
        finish(results["publish"])

    offered = {option.flag: option for step in dataset.steps for option in step.options if option.in_run}
    command = click.Command(
        dataset.name,
        callback=run,
        params=[click_option(dataset, option) for option in offered.values()],
        help=f"{dataset.title}: {', '.join(step.name for step in dataset.steps)}.",
        short_help=dataset.title,
    )
    return data_dir_option(command)


command = click.Group(
    "run",
    [_pipeline_command(dataset) for dataset in all_datasets().values()],
    help="Run a whole pipeline, with no Airflow and no Docker.",
    subcommand_metavar="DATASET [OPTIONS]",
)
