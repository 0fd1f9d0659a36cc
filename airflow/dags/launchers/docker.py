"""A step as a container, started by an Airflow that is itself a container on the same engine."""

import os
import socket
import time
from contextlib import suppress
from functools import partial
from pathlib import Path
from secrets import token_hex
from typing import Any

from airflow.providers.docker.exceptions import DockerContainerFailedException
from airflow.providers.docker.operators.docker import DockerOperator
from airflow.sdk import Context
from airflow.sdk.exceptions import AirflowException, AirflowFailException
from docker.errors import NotFound  # type: ignore[import-untyped]
from docker.types import Mount  # type: ignore[import-untyped]

from launchers.base import Step, image_of, memory_limit_mib, registry
from launchers.outcome import Outcome, StepFailed

DATA = "/data"
# What DockerOperator has no arguments for.
HARDENING = {
    "read_only": True,
    "cap_drop": ["ALL"],
    "security_opt": ["no-new-privileges"],
    "pids_limit": 1024,
    "tmpfs": {"/tmp": "size=64m"},
}


class DockerStep(Step, DockerOperator):
    def __init__(self, *, step: str, **kwargs: Any) -> None:
        super().__init__(
            step=step,
            image=image_of(step),
            docker_conn_id=os.environ.get("QUAYLINE_REGISTRY_CONNECTION"),
            mem_limit=f"{memory_limit_mib()}m",
            mount_tmp_dir=False,
            # `launch` removes the container itself, once it has read how it ended.
            auto_remove="never",
            xcom_all=True,
            **kwargs,
        )

    def launch(
        self, context: Context, arguments: list[str], settings: dict[str, str], secrets: dict[str, str]
    ) -> Outcome:
        self._require_engine_and_image()
        tag = f"result-{token_hex(8)}"
        self.command = arguments
        self.environment = settings | {"QUAYLINE_RESULT_TAG": tag}
        self._private_environment = secrets
        self._confine()
        self._replace_leftovers(context["run_id"])
        try:
            try:
                lines: Any = DockerOperator.execute(self, context)
            except DockerContainerFailedException as failure:
                lines = failure.logs
            state = self.cli.inspect_container(self.container["Id"])["State"]
        except NotFound as error:
            raise StepFailed(f"The step's container could not run to its end: {error.explanation}") from None
        finally:
            if self.container:
                self._remove(self.container["Id"])
        results = [line.partition(f"{tag} ")[2] for line in lines or () if f"{tag} " in line]
        return Outcome(state["ExitCode"], results[-1] if results else None, state["OOMKilled"])

    def on_kill(self) -> None:
        if self.container:
            # Airflow kills the task five seconds from now, and the container must be gone by then.
            with suppress(NotFound):
                self.cli.stop(self.container["Id"], timeout=2)

    def _require_engine_and_image(self) -> None:
        try:
            present = self.cli.images(name=self.image)
        except AirflowException:
            raise StepFailed(_why_no_engine(str(self.docker_url))) from None
        if not present and not registry():
            # Left to itself, the operator would pull a stranger's image of the same name.
            raise AirflowFailException(f"The image {self.image} is missing. Build it with `make images`.")

    def _confine(self) -> None:
        owner = Path(DATA).stat()
        self.user = os.environ.get("QUAYLINE_STEP_USER") or f"{owner.st_uid or 50000}:{owner.st_gid}"
        # The engine resolves a mount on its own host, so ask it where this container's data folder is.
        own_mounts = self.cli.inspect_container(socket.gethostname())["Mounts"]
        source = next(mount["Source"] for mount in own_mounts if mount["Destination"] == DATA)
        self.mounts = [Mount(DATA, source, type="bind")]
        self.network_mode = _network() if self.needs_network else "none"
        self.extra_hosts = {"host.docker.internal": "host-gateway"} if self.needs_network else None
        self.cli.create_host_config = partial(self.cli.create_host_config, **HARDENING)

    def _replace_leftovers(self, run_id: str) -> None:
        """Label this try's container, and remove an earlier try's and any that is past its deadline."""
        task = f"{self.dag_id}/{run_id}/{self.task_id}"
        now = int(time.time())
        self.labels = {
            "quayline.network": _network(),
            "quayline.task": task,
            "quayline.deadline": str(now + self.deadline_seconds),
        }
        for container in self.cli.containers(all=True, filters={"label": f"quayline.network={_network()}"}):
            labels = container["Labels"]
            if labels["quayline.task"] == task or int(labels["quayline.deadline"]) < now:
                self.log.warning("Removing the container that %s left behind", labels["quayline.task"])
                self._remove(container["Id"])

    def _remove(self, container_id: str) -> None:
        with suppress(NotFound):
            self.cli.remove_container(container_id, force=True)


def _network() -> str:
    """The network of the steps that need one. It also tells one stack's containers from another's."""
    return os.environ.get("QUAYLINE_DOCKER_NETWORK") or "bridge"


def _why_no_engine(url: str) -> str:
    path = Path("/", url.removeprefix("unix://"))
    if path.exists() and not os.access(path, os.W_OK):
        return (
            f"Permission denied on the Docker socket, which belongs to group {path.stat().st_gid}. "
            "Run `make up`, which sets DOCKER_GID in .env to that group."
        )
    return f"No Docker engine answers at {url}. Check DOCKER_SOCKET in .env, then run `make up`."
