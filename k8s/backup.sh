#!/bin/sh
# Usage: sh k8s/backup.sh FOLDER. Saves the secrets, the databases and the data in a new folder.
. k8s/common.sh
[ $# = 1 ] || fail "Name a new folder: sh k8s/backup.sh FOLDER"
folder=${1%/}
[ ! -e "$folder" ] || fail "$folder exists. Name a new folder."

echo "Backing up the context $CONTEXT, namespace $NAMESPACE."
running=$(kube get pods --selector quayline/step,dag_id --field-selector status.phase=Running --output name)
[ -z "$running" ] || fail "A step is running ($running). Pause the DAGs, let it end, and try again."

# Only a whole backup gets the folder's name.
work=$(mktemp -d "$folder.partial-XXXXXX")
trap 'rm -rf "$work"' EXIT
print_secrets >"$work/secrets.env"
databases=$(databases)
for database in $databases; do
  kube exec "$database-0" -- sh -c 'pg_dump --format custom --username "$POSTGRES_USER" "${POSTGRES_DB:-$POSTGRES_USER}"' \
    >"$work/$database.dump"
done
# Without the folder itself, which belongs to root, so that a restore does not try to set its mode.
sh k8s/in-data.sh sh -c 'find . -mindepth 1 -maxdepth 1 ! -name lost+found ! -name scratch -print0 |
  tar --create --gzip --null --files-from -' </dev/null >"$work/data.tar.gz"
gzip -t "$work/data.tar.gz"
mv "$work" "$folder"
echo "The backup is in $folder. It holds the passwords, so keep it private."
