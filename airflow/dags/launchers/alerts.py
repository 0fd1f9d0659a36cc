"""Tells a person, by email and Slack, whichever is set up."""

import html
import logging
import os
from typing import Any

from airflow.sdk import Context, Variable
from airflow.sdk._shared.secrets_masker import redact

from launchers.connections import find_connection

log = logging.getLogger(__name__)


def alert_failure(context: Context) -> None:
    """A task's `on_failure_callback`, which Airflow calls after the last try only."""
    lines = [str(context.get("exception") or "The task was stopped from outside, or its worker was lost.")]
    try:
        if _will_pause(context):
            lines.append("This failure pauses the DAG. Mend the cause, then switch it on again.")
    finally:
        alert(context, "failed", *lines)


def alert(context: Context, headline: str, *lines: str) -> None:
    task: Any = context["ti"]
    subject = f"{task.dag_id}: {task.task_id} {headline}"
    lines = tuple(str(redact(line)) for line in lines)
    log.warning("%s. %s", subject, " ".join(lines))
    for send in (_email, _slack):
        try:
            send(context, subject, lines, task.log_url)
        except Exception:  # One channel that is down must not silence the other, nor fail a task.
            log.exception("Could not send the alert by %s", send.__name__.lstrip("_"))


# Both call `notify`: calling the notifier itself would render the step's words as a template.
def _email(context: Context, subject: str, lines: tuple[str, ...], log_url: str) -> None:
    if recipients := os.environ.get("QUAYLINE_ALERT_EMAIL"):
        from airflow.providers.smtp.notifications.smtp import SmtpNotifier

        body = "".join(f"<p>{html.escape(line)}</p>" for line in lines)
        link = f'<p><a href="{html.escape(log_url)}">The task\'s log</a></p>'
        SmtpNotifier(to=recipients, subject=subject, html_content=body + link).notify(context)


def _slack(context: Context, subject: str, lines: tuple[str, ...], log_url: str) -> None:
    if find_connection("slack_default"):
        from airflow.providers.slack.notifications.slack_webhook import SlackWebhookNotifier

        body = html.escape("\n".join(lines), quote=False)
        notifier: Any = SlackWebhookNotifier(text=f"*{subject}*\n{body}\n<{log_url}|The task's log>")
        notifier.notify(context)


def _will_pause(context: Context) -> bool:
    """Whether this run is the last of the failures in a row that the DAG allows.

    A task can count its DAG's runs but cannot list them. So a variable holds the runs that have failed
    since the count of successes last moved.
    """
    dag, task = context["dag"], context["ti"]
    if not (limit := dag.max_consecutive_failed_dag_runs):
        return False
    key = f"quayline_failed_runs_{dag.dag_id}"
    successes = task.get_dr_count(dag.dag_id, states=["success"])
    streak = Variable.get(key, default={}, deserialize_json=True)
    earlier = streak["runs"] if streak.get("successes") == successes else []
    runs = list(dict.fromkeys([*earlier, task.run_id]))[-limit:]
    Variable.set(key, {"successes": successes, "runs": runs}, serialize_json=True)
    return len(runs) == limit
