"""What a step that does nothing costs as a pod: Quayline's launcher against the stock operator and sidecar.

Usage: make bench ONLY=pod_overhead. It takes the cluster that the tests take (docs/kubernetes.md).
Both run in turn in one Airflow, with the same image, claim and security settings.
"""

import statistics
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.measure import print_table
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
    if not (named := named_cluster()):
        sys.exit("Name a cluster with QUAYLINE_TEST_KUBECONFIG and QUAYLINE_TEST_LOAD.")
    with TemporaryDirectory() as folder:
        cluster = Cluster(Path(folder), *named)
        try:
            deploy.without_chart(cluster)
            allow_stock_operator(cluster)
            seconds = task_seconds(cluster)
        finally:
            cluster.remove()

    stock = statistics.median(seconds["stock_four"])
    rows = []
    for dag_id, name in DAGS.items():
        times, median = seconds[dag_id], statistics.median(seconds[dag_id])
        rows.append([name, f"{median:.2f}", f"{min(times):.2f} to {max(times):.2f}", f"{median / stock:.0%}"])
    header = ["", "Median s a task", "Fastest to slowest", "Share of stock"]
    print_table("A step that does nothing, as a pod", header, rows)


if __name__ == "__main__":
    main()
