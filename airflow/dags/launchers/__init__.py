"""Runs a step of a pipeline as a task: in a container, a pod or a subprocess, as QUAYLINE_LAUNCHER says."""

import os
from datetime import timedelta
from importlib import import_module

from airflow.sdk import Asset

from launchers.alerts import alert_failure
from launchers.base import Step

LAUNCHERS = {"docker": "DockerStep", "kubernetes": "KubernetesStep", "local": "LocalStep"}


def step(
    task_id: str,
    name: str,
    dataset: str,
    after: Step | None = None,
    *,
    asset: Asset | None = None,
    timeout: timedelta = timedelta(minutes=30),
    **options: str,
) -> Step:
    """Add the task that runs `quayline NAME DATASET`, with the path that `after` returned as its input.

    Options are templates, and one that renders to nothing is left out. `asset` fires when the step
    reports a change.
    """
    retries = os.environ.get("QUAYLINE_RETRIES")
    return _launcher()(
        task_id=task_id,
        step=name,
        dataset=dataset,
        step_inputs=[after.output] if after else [],
        step_options=options,
        outlets=[asset] if asset else [],
        execution_timeout=timeout,
        on_failure_callback=alert_failure,
        **({"retries": int(retries)} if retries else {}),
    )


def _launcher() -> type[Step]:
    name = os.environ.get("QUAYLINE_LAUNCHER") or "local"
    if name not in LAUNCHERS:
        raise ValueError(f"QUAYLINE_LAUNCHER is {name!r}. Set it to one of: {', '.join(LAUNCHERS)}.")
    # The Kubernetes client alone costs a second and 66 MB in every task, so import only the one in use.
    launcher: type[Step] = getattr(import_module(f"launchers.{name}"), LAUNCHERS[name])
    return launcher
