"""LocalExecutor, less the waiting between one task and the next."""

import os
from importlib import import_module

from airflow.executors.local_executor import LocalExecutor

OPERATORS = {
    "docker": "airflow.providers.docker.operators.docker",
    "kubernetes": "airflow.providers.cncf.kubernetes.operators.pod",
}


class PromptLocalExecutor(LocalExecutor):
    def start(self) -> None:
        # Every task needs these. The workers are forked next, and then share one copy.
        import_module("airflow.sdk.execution_time.task_runner")
        if operator := OPERATORS.get(os.environ.get("QUAYLINE_LAUNCHER", "")):
            import_module(operator)
        super().start()

    def sync(self) -> None:
        # The scheduler rests here, where a task that ends wakes it. A shorter sleep of its own would do
        # as much, but at the cost of querying the database many times a second while idle.
        self.result_queue._reader.poll(0.4)  # type: ignore[attr-defined]
        super().sync()
