"""Looks at a data folder from outside."""

import hashlib


def releases(data):
    return sorted(path.name for path in (data / "releases/rppr").glob("[0-9]*"))


def published_state(data):
    """The checksum of everything that users can see."""
    return {
        str(path.relative_to(data)): str(path.readlink()) if path.is_symlink() else digest(path)
        for area in ("releases", "processed")
        for path in (data / area).rglob("*")
        if path.is_symlink() or path.is_file()
    }


def digest(path):
    return hashlib.sha256(path.read_bytes()).hexdigest()


def scratch_files(data):
    return list((data / "scratch").rglob("*"))
