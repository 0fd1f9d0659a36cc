"""Every secret is random, and so its own marker. Run last, this also covers all that earlier tests did."""

import json
from secrets import token_hex

from tests.containers.test_images import STEPS


def test_no_secret_is_in_a_log_the_database_an_image_or_the_data(stack, alerts):
    file = stack.folder / "secrets/backend/connections.yaml"
    wrong_key, wrong_password = token_hex(12), token_hex(12)
    warehouse = {
        "conn_type": "postgres",
        "host": "warehouse",
        "login": "quayline_writer",
        "schema": "warehouse",
    }
    faults = {
        "extract": {"polygon_default": {"conn_type": "generic", "password": wrong_key}},
        "load": {"postgres_default": warehouse | {"password": f"{wrong_password}@/#"}},
    }
    stack.trigger("stock_prices").finish()
    told = []
    try:
        for task, connections in faults.items():
            file.write_text(json.dumps(stack.connections | connections))
            run = stack.trigger("stock_prices").finish("failed")
            assert run.states()[task] == "failed"
            told += alerts(run)
    finally:
        file.write_text(json.dumps(stack.connections))
        stack.pause("stock_prices")

    # The first 32 characters are the generated part, which no escaping changes.
    markers = [
        stack.secret(path.name)[:32] for path in (stack.folder / "secrets").iterdir() if path.is_file()
    ]
    markers += [wrong_key, wrong_password, stack.connections["slack_default"]["password"][-24:]]
    patterns = [f"--regexp={marker}" for marker in markers]
    markers.append(stack.connections["polygon_default"]["password"])  # The demo server has and prints it.
    images = [stack.image(name) for name in [*STEPS, "airflow"]]
    services = set(stack.compose("config", "--services").split()) - {"demo"}
    texts = {
        "alerts": "".join(told),
        "make up": stack.greeting,
        "service logs": stack.compose("logs", *services),
        "task logs": stack.compose("exec", "-T", "scheduler", "grep", "-r", "", "logs"),
        "XComs, rendered fields and the rest": stack.compose(
            "exec", "-T", "postgres", "pg_dump", "-U", "airflow"
        ),
        "containers and images": stack.shell(
            "docker", "inspect", *stack.compose("ps", "-aq").split(), *images
        ).stdout,
    }
    for place, text in texts.items():
        assert text, place
        assert not [marker for marker in markers if marker in text], place

    grep = ["grep", "--recursive", "--files-with-matches", "--fixed-strings", *patterns]
    assert stack.shell(*grep, f"--regexp={markers[-1]}", "data", check=False).returncode == 1
    for image in images:
        folder = "/opt" if "/airflow:" in image else "/app"
        assert (
            stack.shell(
                "docker", "run", "--rm", "--entrypoint=", image, *grep, folder, check=False
            ).returncode
            == 1
        )
