"""What every launcher shares: a step's arguments and settings going in, and its outcome coming out."""

import math
import os
from collections.abc import Sequence
from typing import Any

from airflow.sdk import BaseOperator, Context
from airflow.sdk.exceptions import AirflowFailException, AirflowSkipException, AirflowTaskTimeout

from launchers.alerts import alert
from launchers.connections import secrets_for
from launchers.outcome import Outcome

NETWORKED_STEPS = ("fetch", "load")
NETWORK_SETTINGS = ("REQUESTS_CA_BUNDLE", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY")


def registry() -> str:
    """Where step images are pulled from. With none, they are never pulled."""
    return os.environ.get("QUAYLINE_IMAGE_REGISTRY", "").rstrip("/")


def image_of(step: str) -> str:
    tag = os.environ.get("QUAYLINE_IMAGE_TAG") or "latest"
    return f"{registry()}/quayline/{step}:{tag}".removeprefix("/")


def memory_limit_mib() -> int:
    return int(os.environ.get("QUAYLINE_STEP_MEMORY_MIB") or 6144)


class Step(BaseOperator):
    """One step as a task. A launcher lists this before its stock operator, and implements `launch`."""

    template_fields: Sequence[str] = ("step_inputs", "step_options")
    # Otherwise a value that ends in .sh or .env is taken for the name of a template file.
    template_ext: Sequence[str] = ()

    def __init__(
        self, *, step: str, dataset: str, step_inputs: list[Any], step_options: dict[str, str], **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.step = step
        self.dataset = dataset
        self.step_inputs = step_inputs
        self.step_options = step_options

    def launch(
        self, context: Context, arguments: list[str], settings: dict[str, str], secrets: dict[str, str]
    ) -> Outcome:
        """Run the step to its end and leave nothing behind. Both mappings are its environment variables."""
        raise NotImplementedError

    def execute(self, context: Context) -> Any:
        arguments = self.step_arguments()
        self.log.info("Running quayline %s %s", self.step, " ".join(arguments))
        try:
            outcome = self.launch(
                context, arguments, self.step_settings(), secrets_for(self.step, self.dataset)
            )
        except AirflowTaskTimeout:
            raise AirflowTaskTimeout(
                f"{self.step} {self.dataset} was stopped at its time limit of {self.deadline_seconds} s. "
                "If it needs longer, raise `timeout` in the DAG file."
            ) from None

        result = outcome.result_or_raise()
        if result.alert:
            alert(context, "needs attention", result.alert)
        if result.skipped:
            raise AirflowSkipException(f"{self.step} {self.dataset} had nothing to do; its log says why.")
        if not result.changed:
            self.outlets = []  # Airflow fires every outlet of a task that succeeds.
        for asset in self.outlets:
            context["outlet_events"][asset].extra = {"path": result.path, "rows": result.rows}
        return result.path

    @property
    def needs_network(self) -> bool:
        return self.step in NETWORKED_STEPS

    @property
    def deadline_seconds(self) -> int:
        assert self.execution_timeout
        return math.ceil(self.execution_timeout.total_seconds())

    def step_arguments(self) -> list[str]:
        """What follows `quayline <step>`, once the templates are rendered."""
        if not all(self.step_inputs):
            # Left without an input, the step would take the newest one, which may be another run's.
            before = ", ".join(sorted(self.upstream_task_ids))
            raise AirflowFailException(f"{before} left no path in this run. Clear it, to run it again.")
        options = [
            f"--{name.replace('_', '-')}={value}"
            for name, value in self.step_options.items()
            if value not in ("", "None")
        ]
        return [self.dataset, *self.step_inputs, *options]

    def step_settings(self) -> dict[str, str]:
        """The variables of Airflow's own environment that this step may see, and its deadline."""
        prefix = f"QUAYLINE_{self.dataset.upper()}_"
        passed = (prefix, "QUAYLINE_HTTP_", "QUAYLINE_DEBUG")
        settings = {name: value for name, value in os.environ.items() if name.startswith(passed) and value}
        if self.step == "fetch":
            settings |= {name: os.environ[name] for name in os.environ if name.upper() in NETWORK_SETTINGS}
        else:
            settings.pop(f"{prefix}SOURCE", None)  # A source's URL may hold a password.
        return settings | {"QUAYLINE_DEADLINE_SECONDS": str(self.deadline_seconds)}
