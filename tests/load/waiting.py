import time


def until_a_load_waits(database):
    """Returns once a load is held up by another session's lock."""
    waiting = (
        "SELECT 1 FROM pg_stat_activity WHERE application_name = 'quayline' AND wait_event_type = 'Lock'"
    )
    deadline = time.monotonic() + 60
    while not database.query(waiting):
        assert time.monotonic() < deadline, "no load came to wait"
        time.sleep(0.02)
