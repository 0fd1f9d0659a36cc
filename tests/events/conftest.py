import pytest

from tests.support.events import Site


@pytest.fixture
def site(tmp_path, monkeypatch):
    """The same data folder as the `quayline` fixture's."""
    monkeypatch.setenv("QUAYLINE_HTTP_BACKOFF_SECONDS", "0.001")
    return Site(tmp_path / "data")


@pytest.fixture
def logs(tmp_path):
    (folder := tmp_path / "logs").mkdir()
    return folder


@pytest.fixture
def log(logs):
    """Writes a file into the `logs` folder."""

    def write(*content, name="access.log"):
        (logs / name).write_bytes(
            b"".join(part.encode() if isinstance(part, str) else part for part in content)
        )
        return logs / name

    return write
