import shutil

import pytest

from tests.support.cli import Quayline
from tests.support.register import sale, write_register


@pytest.fixture(scope="session")
def sources(tmp_path_factory):
    """Registers of 40, 41, 42 and 43 sales."""
    root = tmp_path_factory.mktemp("sources")
    rows = [sale(address=f"{number} Sample Road, Naas") for number in range(1, 44)]
    return [write_register(root / f"{count}.csv", rows[:count]) for count in range(40, 44)]


@pytest.fixture(scope="session")
def history(tmp_path_factory, sources):
    quayline = Quayline(tmp_path_factory.mktemp("history") / "data")
    for source in (sources[0], sources[1], sources[2], sources[0]):
        quayline("run", "rppr", "--source", source, "--accept=row_count")
    return quayline.data


@pytest.fixture
def released(quayline, history):
    """The command line, on a folder of four releases whose last has the same source as its first."""
    shutil.copytree(history, quayline.data, symlinks=True)
    return quayline
