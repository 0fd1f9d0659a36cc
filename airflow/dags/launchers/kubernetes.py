"""A step as a pod. Its result comes back in the termination log, so it needs no sidecar."""

import json
import time
from typing import Any

from airflow.providers.cncf.kubernetes.kubernetes_helper_functions import create_unique_id
from airflow.providers.cncf.kubernetes.operators.pod import KubernetesPodOperator
from airflow.sdk import Context
from kubernetes.client import ApiException, V1ObjectMeta, V1OwnerReference, V1Secret

from launchers.base import Step
from launchers.outcome import Outcome, StepFailed
from launchers.pod_spec import STEP_LABEL, step_pod
from launchers.pod_watch import PodWatch, retrying

TASK_LABELS = ("dag_id", "run_id", "task_id")
EXPIRY = "quayline/expires"


class KubernetesStep(Step, KubernetesPodOperator):
    stopping = False

    def launch(
        self, context: Context, arguments: list[str], settings: dict[str, str], secrets: dict[str, str]
    ) -> Outcome:
        if self.needs_network:
            # The URL of a source or a proxy may hold a password too.
            settings, secrets = {}, settings | secrets
        request = self._request(context, arguments, settings, has_secret=bool(secrets))
        try:
            self._remove_leftovers(request)
            # Set first, so that a pod whose creation is cut short is removed as well.
            self.pod = request
            created = self.pod_manager.create_pod(request)
            if secrets:
                self._create_secret(created, secrets)
            if self.stopping:
                raise StepFailed("The task was stopped before its step began.")
            return PodWatch(self.client, created, self.log).outcome()
        except ApiException as error:
            raise StepFailed(f"Kubernetes refused the step's pod: {_message(error)}") from None
        finally:
            self._remove_pod()

    def on_kill(self) -> None:
        self.stopping = True
        self._remove_pod()

    def _request(
        self, context: Context, arguments: list[str], settings: dict[str, str], has_secret: bool
    ) -> Any:
        # The pod and its Secret have one name.
        self.name = create_unique_id(self.dag_id, self.task_id)
        self.random_name_suffix = False
        self.annotations = {EXPIRY: str(int(time.time()) + self.deadline_seconds)}
        self.pod_template_dict = step_pod(
            self.step, arguments, settings, self.name if has_secret else None, self.deadline_seconds
        )
        # Set while the pod is built, this adds the sidecar. Set afterwards, it pushes the step's path.
        self.do_xcom_push = False
        request = self.build_pod_request_obj(context)
        self.do_xcom_push = True
        return request

    def _remove_leftovers(self, request: Any) -> None:
        """Remove the pod of an earlier try, and any step's pod that is past its deadline."""
        list_pods = retrying(self.client.list_namespaced_pod)
        for pod in list_pods(request.metadata.namespace, label_selector=STEP_LABEL).items:
            labels, annotations = pod.metadata.labels, pod.metadata.annotations or {}
            same_task = all(labels.get(name) == request.metadata.labels[name] for name in TASK_LABELS)
            if same_task or float(annotations.get(EXPIRY, "inf")) < time.time():
                self.log.warning("Removing the pod %s, which was left behind", pod.metadata.name)
                self.pod_manager.delete_pod(pod)
            if same_task:
                PodWatch(self.client, pod, self.log).await_removal()

    def _create_secret(self, pod: Any, variables: dict[str, str]) -> None:
        """The pod waits for it and owns it, so the cluster removes both together, even with Airflow down."""
        owner = V1OwnerReference(api_version="v1", kind="Pod", name=pod.metadata.name, uid=pod.metadata.uid)
        metadata = V1ObjectMeta(
            name=pod.metadata.name, labels={STEP_LABEL: self.step}, owner_references=[owner]
        )
        secret = V1Secret(metadata=metadata, string_data=variables, immutable=True)
        retrying(self.client.create_namespaced_secret)(pod.metadata.namespace, secret)

    def _remove_pod(self) -> None:
        if self.pod:
            try:
                self.pod_manager.delete_pod(self.pod)
            except Exception as error:  # This must not hide how the step ended.
                self.log.warning("The pod stays until a later task removes it: %s", error)


def _message(error: ApiException) -> str:
    try:
        return str(json.loads(error.body or "")["message"])
    except (ValueError, KeyError):
        return f"{error.status} {error.reason}"
