#!/bin/sh
# Usage: sh k8s/restore.sh FOLDER. Puts a backup into a new installation.
. k8s/common.sh
[ $# = 1 ] && [ -f "$1/secrets.env" ] || fail "Name a folder that k8s/backup.sh made: sh k8s/restore.sh FOLDER"
gzip -t "$1/data.tar.gz"

echo "Restoring to the context $CONTEXT, namespace $NAMESPACE."
found=$(sh k8s/in-data.sh find . -maxdepth 1 -name format.json </dev/null)
[ -z "$found" ] || fail "This installation has data. Restore into a new one: make k8s-up NAMESPACE=another"
sh k8s/in-data.sh tar --extract --gzip <"$1/data.tar.gz"

# Airflow must not run while its database is replaced.
helm uninstall airflow --kube-context "$CONTEXT" --namespace "$NAMESPACE" --cascade foreground --wait
databases=$(databases)
for database in $databases; do
  kube exec --stdin "$database-0" -- \
    sh -c 'pg_restore --clean --create --username "$POSTGRES_USER" --dbname postgres' <"$1/$database.dump"
done
kube create secret generic quayline --from-env-file "$1/secrets.env" --dry-run=client --output yaml |
  kube replace --filename -
echo "Restored. Start Airflow by running make k8s-up again."
