from tests.support.stack import ROOT

LINGERING = """
import multiprocessing, subprocess
from executor import PromptLocalExecutor

def worker(started, may_end):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE):
        started.set()
        may_end.wait()

def restarts():
    queue, executor.free_workers_at = executor.result_queue, 0
    executor.sync()
    return executor.result_queue is not queue

executor = PromptLocalExecutor(parallelism=2)
executor.start()
fork = multiprocessing.get_context("fork")
started, may_end = fork.Event(), fork.Event()
busy = fork.Process(target=worker, args=(started, may_end))
busy.start()
started.wait()
while_busy = restarts()
may_end.set()
busy.join()
print("Restarts:", while_busy, restarts())
"""


def test_the_executor_keeps_its_workers_while_one_still_has_a_task(airflow_python, tmp_path):
    assert "Restarts: False True" in airflow_python(tmp_path, "-c", LINGERING, PYTHONPATH=ROOT / "compose")
