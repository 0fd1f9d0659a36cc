"""LocalExecutor, less the waiting between one task and the next, and with no workers while it is idle."""

import math
import multiprocessing
import os
import time
from importlib import import_module

import psutil  # type: ignore[import-untyped]
from airflow.executors.local_executor import LocalExecutor

OPERATORS = {
    "docker": "airflow.providers.docker.operators.docker",
    "kubernetes": "airflow.providers.cncf.kubernetes.operators.pod",
}
# Longer than the gap between two tasks of a run.
IDLE_SECONDS = 3


class PromptLocalExecutor(LocalExecutor):
    def start(self) -> None:
        # Every task needs these. The workers are forked later, and then share one copy.
        import_module("airflow.sdk.execution_time.task_runner")
        if operator := OPERATORS.get(os.environ.get("QUAYLINE_LAUNCHER", "")):
            import_module(operator)
        # LocalExecutor forks this many workers now, and those that it lacks when a task comes.
        parallelism, self.parallelism = self.parallelism, 0
        super().start()
        self.parallelism = parallelism
        self.free_workers_at = math.inf

    def sync(self) -> None:
        # The scheduler rests here, where a task that ends wakes it. A shorter sleep of its own would do
        # as much, but at the cost of querying the database many times a second while idle.
        self.result_queue._reader.poll(0.4)  # type: ignore[attr-defined]
        if self.slots_occupied:
            self.free_workers_at = time.monotonic() + IDLE_SECONDS
        elif time.monotonic() > self.free_workers_at and not _a_task_lingers():
            self.log.info("No task is running: restarting the executor, to free its workers' memory")
            self.end()
            self.start()
        super().sync()


def _a_task_lingers() -> bool:
    """A task that the scheduler has given up on holds no slot, but `end` would still wait for it."""
    return any(psutil.Process(worker.pid).children() for worker in multiprocessing.active_children())
