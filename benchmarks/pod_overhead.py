"""What a step that does nothing costs as a pod: Quayline's launcher against the stock operator and sidecar.

Usage: python -m benchmarks.pod_overhead. It takes the cluster that the tests take (docs/kubernetes.md).
Both run in turn in one Airflow, with the same image, claim and security settings.
"""

import os
import statistics
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.kubernetes import deploy
from tests.kubernetes.cluster import Cluster, named_cluster

ROUNDS = 4
SIDECAR = "busybox:1.37"
DAGS = {"stock_four": "KubernetesPodOperator with its sidecar", "probe_four": "Quayline's launcher"}


def allow_stock_operator(cluster: Cluster) -> None:
    rights = ("--verb=get,list,watch,create,patch", "--resource=pods,pods/exec,events")
    cluster.kubectl("create", "role", "stock", *rights)
    account = f"--serviceaccount={cluster.namespace}:airflow-scheduler"
    cluster.kubectl("create", "rolebinding", "stock", "--role=stock", account)
    extra = f'{{"in_cluster": true, "xcom_sidecar_container_image": "{SIDECAR}"}}'
    cluster.api("connections", {"connection_id": "stock", "conn_type": "kubernetes", "extra": extra})


def task_seconds(cluster: Cluster) -> dict[str, list[float]]:
    seconds: dict[str, list[float]] = {dag_id: [] for dag_id in DAGS}
    for _ in range(ROUNDS):
        for dag_id in DAGS:
            seconds[dag_id] += [
                task["duration"] for task in cluster.trigger(dag_id).finish().tasks().values()
            ]
    return seconds


def main() -> None:
    os.environ.setdefault("QUAYLINE_TEST_LAB", os.environ.get("LAB", "../shared/lab"))
    with TemporaryDirectory() as folder:
        cluster = Cluster(Path(folder), *named_cluster())
        try:
            deploy.without_chart(cluster)
            allow_stock_operator(cluster)
            seconds = task_seconds(cluster)
        finally:
            cluster.remove()

    stock = statistics.median(seconds["stock_four"])
    print("| A step that does nothing | Median a task | Fastest to slowest | Share of stock |")
    print("|---|---|---|---|")
    for dag_id, name in DAGS.items():
        times, median = seconds[dag_id], statistics.median(seconds[dag_id])
        print(f"| {name} | {median:.2f} s | {min(times):.2f} to {max(times):.2f} s | {median / stock:.0%} |")


if __name__ == "__main__":
    main()
