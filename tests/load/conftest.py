import pytest

from tests.load.invented import Folder


@pytest.fixture
def connected(database, monkeypatch):
    monkeypatch.setenv("QUAYLINE_DATABASE_URL", database.url)


@pytest.fixture
def partitioned(tmp_path, connected):
    return Folder(tmp_path / "data", versioned=False)


@pytest.fixture
def versioned(tmp_path, connected):
    return Folder(tmp_path / "data", versioned=True)


@pytest.fixture(params=["versioned", "partitioned"])
def folder(request, connected):
    return request.getfixturevalue(request.param)
