import os
import shutil
import subprocess

import pyarrow.parquet as pq
import pytest

from tests.support.folder import releases, scratch_files


@pytest.fixture
def remount(quayline):
    """Puts the data folder on a small disk of its own, and changes that disk's options."""
    quayline.data.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=20m", "tmpfs", quayline.data]
    if os.geteuid() != 0 or subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("needs to mount a small disk: run as root on Linux")
    yield lambda options: subprocess.run(["mount", "-o", f"remount,{options}", quayline.data], check=True)
    subprocess.run(["umount", quayline.data], check=True)


@pytest.mark.mounts
def test_a_disk_that_fills_in_each_step(quayline, remount, week):
    failed_in = set()
    for room in (0, *(int(20_000 * 1.3**attempt) for attempt in range(20))):
        # The room grows a little each time, so that every step in turn meets a full disk.
        remount(f"size={shutil.disk_usage(quayline.data).used + room}")
        ran = quayline("run", "rppr", "--source", week.source, expect=None)
        assert pq.read_table(quayline.data / "processed/processed_data.parquet").num_rows in (2900, 3000)
        assert not scratch_files(quayline.data)
        if ran.code == 0:
            break
        assert (ran.code, "The disk is full" in ran.error) == (75, True), ran.stderr
        failed_in.add(ran.stderr.rpartition("== ")[2].split()[0])
    assert {"fetch", "process", "publish"} <= failed_in
    remount("size=20m")
    week.assert_recovers()
    assert len(releases(quayline.data)) == 2


@pytest.mark.mounts
def test_a_read_only_disk(quayline, remount, week):
    remount("ro")
    assert "read-only mount" in quayline("run", "rppr", "--source", week.source, expect=78).error
    remount("rw")
    week.assert_unharmed_and_recovers()


def test_a_folder_that_is_not_ours_to_write(quayline, week):
    # Root is held to permissions once it gives up the capability to override them.
    prefix = (
        ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"] if os.geteuid() == 0 else []
    )
    subprocess.run(["chmod", "-R", "a-w", quayline.data], check=True)
    ran = quayline("run", "rppr", "--source", week.source, prefix=prefix, expect=78)
    subprocess.run(["chmod", "-R", "u+w", quayline.data], check=True)
    assert "Run the step as the owner of the data folder" in ran.error
    week.assert_unharmed_and_recovers()


def test_two_runs_at_once_make_one_release(quayline, week):
    runs = [quayline.start("run", "rppr", "--source", week.source) for _ in range(2)]
    assert sum("Published version" in run.communicate()[1] for run in runs) == 1
    assert [run.returncode for run in runs] == [0, 0]
    assert len(releases(quayline.data)) == 2
    week.assert_recovers()


def test_each_step_twice_at_once_makes_one_release(quayline, week):
    quayline.env["QUAYLINE_RPPR_SOURCE"] = str(week.source)
    for step in ("fetch", "process", "enrich", "check", "publish"):
        twins = [quayline.start(step, "rppr") for _ in range(2)]
        assert len({twin.communicate()[0] for twin in twins}) == 1
        assert [twin.returncode for twin in twins] == [0, 0]
    assert len(releases(quayline.data)) == 2
    week.assert_recovers()
