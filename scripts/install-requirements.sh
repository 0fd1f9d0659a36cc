#!/bin/sh
# Runs in each step's Dockerfile: installs its locked requirements, less what never runs, with bytecode.
set -eu
pip install --quiet --no-cache-dir --no-compile --disable-pip-version-check --root-user-action=ignore \
  --no-deps --require-hashes --requirement "$1"

cd "$(python -c 'import sysconfig; print(sysconfig.get_path("stdlib"))')"
(
  cd site-packages
  rm -rf pandas/tests pyarrow/tests pyarrow/include pyarrow/includes pyarrow/src pyarrow/*flight*
  [ ! -d numpy ] || find numpy -name tests -prune -exec rm -r {} +
)
# The base image has no bytecode for the standard library either, and a read-only root can keep none.
python -m compileall -q -j 0 -x '^\./(site-packages/pip|test|idlelib|tkinter|turtledemo)/' .
