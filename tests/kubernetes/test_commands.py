"""What the commands refuse to do."""

import pytest

pytestmark = [pytest.mark.kubernetes, pytest.mark.timeout(1200)]


def refusal(cluster, *command):
    done = cluster.shell(*command, check=False)
    assert done.returncode
    return done.stderr


def test_applying_again_keeps_every_secret_and_never_replaces_a_lost_fernet_key(cluster):
    secrets = cluster.secrets()
    databases = [pod["metadata"]["uid"] for pod in cluster.get("pods", "app.kubernetes.io/name")]
    cluster.shell("sh", "k8s/apply.sh")
    assert cluster.secrets() == secrets
    assert [pod["metadata"]["uid"] for pod in cluster.get("pods", "app.kubernetes.io/name")] == databases

    patch = ("patch", "secret", "quayline", "--type=merge", "--patch-file=/dev/stdin")
    cluster.kubectl(*patch, input="data: {fernet-key: null}")
    try:
        assert "has lost its fernet-key" in refusal(cluster, "sh", "k8s/apply.sh")
        assert "fernet-key" not in cluster.secrets()
    finally:
        cluster.kubectl(*patch, input=f"stringData: {{fernet-key: '{secrets['fernet-key']}'}}")


def test_a_download_never_overwrites(cluster, tmp_path):
    assert "name a new folder" in refusal(cluster, "make", "k8s-download", f"INTO={tmp_path}")
