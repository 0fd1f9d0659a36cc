#!/bin/sh
# Applies k8s/ and the overlay, with whatever secrets are missing, and waits for the databases.
. k8s/common.sh

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
# Server-side, which keeps no second copy of a Secret in an annotation.
apply() { kube apply --server-side --force-conflicts --field-manager quayline "$@"; }
create() { kube create "$@" --dry-run=client --output yaml >"$work/object" && apply --filename "$work/object"; }

sed "s/name: quayline\$/name: $NAMESPACE/" k8s/namespace.yaml | apply --filename -

# What exists is kept, less any line ending that a password was saved with.
print_secrets >"$work/secrets"
has() { grep -q "^$1=[^[:space:]]" "$work/secrets"; }
add() { sed "/^$1=/d" "$work/secrets" >"$work/others" && echo "$1=$2" | cat "$work/others" - >"$work/secrets"; }
if ! has fernet-key && kube get configmap quayline-scripts >/dev/null 2>&1; then
  fail "The Secret quayline has lost its fernet-key, which Airflow's stored connections need. Put it back from a
backup, or give them up and start over with a new key: kubectl -n $NAMESPACE delete configmap quayline-scripts"
fi
for key in admin-password airflow-db-password api-secret-key fernet-key jwt-secret \
  warehouse-admin-password warehouse-reader-password warehouse-writer-password; do
  case $key in fernet-key) bytes=32 ;; *-password) bytes=24 ;; *) bytes=48 ;; esac
  has $key || add $key "$(head -c $bytes /dev/urandom | base64 | tr '+/' '-_')"
done
has connection || add connection postgresql+psycopg://airflow@postgres/airflow
create secret generic quayline --from-env-file "$work/secrets"
create configmap quayline-scripts \
  --from-file compose/init.py --from-file compose/secret.py --from-file compose/executor.py

# The annotation restarts the databases when a secret has changed.
cp -R k8s "$work/base"
cat >"$work/kustomization.yaml" <<YAML
namespace: "$NAMESPACE"
resources: [base]
patches:
  - target: {kind: StatefulSet}
    patch: |
      kind: StatefulSet
      metadata: {name: any}
      spec: {template: {metadata: {annotations: {quayline/secrets: "$(version_of secret/quayline)"}}}}
YAML
if [ -f "$OVERLAY/kustomization.yaml" ]; then
  cp -R "$OVERLAY/." "$work/overlay"
  echo "components: [overlay]" >>"$work/kustomization.yaml"
fi
apply --kustomize "$work"

# PostgreSQL's image reads a password on its first start only. This makes the Secret hold for later ones.
databases=$(databases)
for database in $databases; do
  kube rollout status "statefulset/$database" --timeout 10m
  kube exec --stdin "$database-0" -- sh -c 'psql --quiet --set ON_ERROR_STOP=1 --username "$POSTGRES_USER"' <<'SQL'
\set password `cat "$POSTGRES_PASSWORD_FILE"`
ALTER ROLE CURRENT_USER PASSWORD :'password';
SQL
  [ "$database" != warehouse ] || kube exec --stdin warehouse-0 -- sh <compose/warehouse-roles.sh
done
