#!/bin/sh
# `make up`: writes what is missing of .env and secrets/, builds the images and starts the stack.
# Arguments are NAME=VALUE settings to keep in .env.
set -eu

# A line that sets NAME, in any of the forms that Compose takes.
assignment() { echo "^[^[:alnum:]#]*(export +)?$1 *= *"; }
setting() { tr -d "\r\"'" <.env | sed -nE "s/ +(#.*)?$//; s/$(assignment "$1")//p" | tail -n 1; }
save() {
  others=$(grep -Ev "$(assignment "$1")" .env || true)
  printf '%s\n%s=%s\n' "$others" "$1" "$2" >.env
}
default() { [ -n "$(setting "$1")" ] || save "$1" "$2"; }

docker compose version >/dev/null && docker info >/dev/null ||
  { echo "make up needs a running Docker engine with Compose. Without one, use make run." >&2; exit 1; }

[ -f .env ] || (umask 077 && echo "# Settings of the Compose stack: see docs/compose.md." >.env)
for pair; do save "${pair%%=*}" "${pair#*=}"; done
default AIRFLOW_PORT 8080
default DOCKER_SOCKET /var/run/docker.sock

mkdir -p secrets/backend data
chmod 700 secrets
[ -f secrets/backend/connections.yaml ] || cp compose/connections.example.yaml secrets/backend/connections.yaml
chmod -R a+rX compose airflow

# No container runs as root, so root hands its data folder to the images' user.
uid=$(id -u)
if [ "$uid" = 0 ]; then
  uid=50000
  owner=$(ls -dnL data | awk '{ print $3 ? $3 : 50000 }')
  find data/ -user 0 -exec chown -h "$owner" {} +
fi
save AIRFLOW_UID "$uid"

files=docker-compose.yml
providers=$(setting PROVIDERS)
if [ "$(setting CELERY)" = 1 ]; then
  files=$files:compose/celery.yml
  providers="$providers apache-airflow-providers-celery"
fi
[ -z "$(setting WAREHOUSE_PORT)" ] || files=$files:compose/warehouse-port.yml
[ ! -f docker-compose.override.yml ] || files=$files:docker-compose.override.yml
save COMPOSE_FILE "$files"

${MAKE:-make} --no-print-directory images PROVIDERS="$providers"

# The socket's group differs between hosts, and Docker Desktop shows containers another than the host's.
group=$(docker run --rm --network none --mount "type=bind,source=$(setting DOCKER_SOCKET),target=/socket" \
  --entrypoint stat "$(setting QUAYLINE_AIRFLOW_IMAGE)" -c %g /socket)
save DOCKER_GID "$group"

volume=$(docker compose config | sed -n 's/^name: //p')_airflow-db
if [ ! -s secrets/fernet_key ] && docker volume inspect "$volume" >/dev/null 2>&1; then
  echo "secrets/fernet_key is missing, and the connections in Airflow's database need it. Put it back from a backup,
or give that database up: make down && docker volume rm $volume" >&2
  exit 1
fi
for name in admin_password airflow_db_password api_secret_key fernet_key jwt_secret redis_password \
  warehouse_admin_password warehouse_reader_password warehouse_writer_password; do
  [ -s "secrets/$name" ] && continue
  # A running container would go on seeing the file that was deleted.
  [ -n "${is_stopped:-}" ] || { docker compose stop && is_stopped=1; }
  case $name in fernet_key) bytes=32 ;; *_password) bytes=24 ;; *) bytes=48 ;; esac
  head -c "$bytes" /dev/urandom | base64 | tr '+/' '-_' >"secrets/$name"
done
# Containers must be able to read these files whatever their user. The folder keeps other users out.
chmod -R a+rX secrets/*

# PostgreSQL's image reads a password on its first start only. This makes the files hold for later ones.
docker compose up --wait postgres warehouse
for database in postgres warehouse; do
  docker compose exec -T "$database" sh -c 'psql --quiet --set ON_ERROR_STOP=1 --username "$POSTGRES_USER"' <<'SQL'
\set password `tr -d '\r\n' <"$POSTGRES_PASSWORD_FILE"`
ALTER ROLE CURRENT_USER PASSWORD :'password';
SQL
done
docker compose exec -T warehouse sh /docker-entrypoint-initdb.d/roles.sh </dev/null

docker compose up --wait --remove-orphans || {
  unwell=$(docker compose ps --all --format '{{.Service}} {{.Status}}' |
    awk '/Exited \([^0]|Restarting|unhealthy/ { print $1 }')
  for service in $unwell; do docker compose logs --tail 30 "$service" >&2; done
  exit 1
}

cat <<TEXT

Airflow is at http://localhost:$(setting AIRFLOW_PORT)
Log in as admin, with the password that this prints: cat secrets/admin_password
The DAGs start paused. Switch one on in the UI, or with:
  docker compose exec scheduler airflow dags unpause rppr_data_pipeline
Results go to data/ and to the warehouse: make psql
TEXT
