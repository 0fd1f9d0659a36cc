import pytest

from quayline.demo.sources.jobs import settings


@pytest.fixture
def quayline(quayline, server):
    quayline.env |= settings(server.url)
    return quayline
