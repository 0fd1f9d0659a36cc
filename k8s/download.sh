#!/bin/sh
# `make k8s-download`: copies the published files out of the cluster, into a new folder.
. k8s/common.sh

into=$1
[ ! -e "$into" ] || fail "$into exists. Move it away, or name a new folder with INTO=."
archive=$(mktemp)
trap 'rm -f "$archive"' EXIT
sh k8s/in-data.sh sh -ec '
  [ -d processed ] || { echo "Nothing is published yet. Run a DAG first." >&2; exit 1; }
  set -- processed
  for link in releases/*/latest; do [ ! -e "$link" ] || set -- "$@" "$link" "${link%/*}/$(readlink "$link")"; done
  tar --create --gzip "$@"' </dev/null >"$archive"
mkdir -p "$into"
tar -xzof "$archive" -C "$into"
echo "The published files are in $into/processed, and the newest release is in $into/releases."
