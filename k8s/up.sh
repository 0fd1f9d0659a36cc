#!/bin/sh
# `make k8s-up`: installs or upgrades Quayline on kubectl's current context.
# Arguments are the images, Airflow's first.
. k8s/common.sh

echo "Deploying to the context $CONTEXT, in the namespace $NAMESPACE."
command -v helm >/dev/null || fail "make k8s-up needs Helm. Install it, then run this again."
kube version >/dev/null || fail "The cluster of the context $CONTEXT does not answer. Start it, or choose another."

image=$1
if [ -n "${REGISTRY:-}" ]; then
  pull_policy=IfNotPresent build=
else
  case ${LOAD:+given}:$CONTEXT in
    given:*) ;;
    :kind-*) LOAD="kind load docker-image --name ${CONTEXT#kind-}" ;;
    :k3d-*) LOAD="k3d image import --cluster ${CONTEXT#k3d-}" ;;
    :minikube) LOAD="minikube image load" ;;
    *) fail "How do images reach $CONTEXT? Give REGISTRY=, after make push, or LOAD=: see docs/kubernetes.md." ;;
  esac
  ${MAKE:-make} --no-print-directory images
  $LOAD "$@"
  pull_policy=Never build=$(docker image inspect --format '{{.Id}}' "$image")
fi

sh k8s/apply.sh

if [ -n "${AIRFLOW_CHART:-}" ]; then
  set -- "$AIRFLOW_CHART"
else
  set -- airflow --repo https://airflow.apache.org --version 1.22.0
fi
set -- "$@" --values helm-values.yaml
[ ! -f "$OVERLAY/values.yaml" ] || set -- "$@" --values "$OVERLAY/values.yaml"

# The annotation restarts Airflow after a change that Helm cannot see.
# No --wait: the pods wait for the migrations, which Helm would run only after the pods are ready.
helm upgrade --install airflow "$@" --kube-context "$CONTEXT" --namespace "$NAMESPACE" --hide-notes --timeout 10m \
  --set-string "defaultAirflowRepository=${image%:*},defaultAirflowTag=${image##*:}" \
  --set-string "images.airflow.pullPolicy=$pull_policy" \
  --set-string "airflowPodAnnotations.quayline/inputs=$(version_of secret/quayline)-$(version_of configmap/quayline-scripts)-$build"
kube rollout status deployment --selector release=airflow --timeout 10m

kubectl="kubectl --context $CONTEXT --namespace $NAMESPACE"
cat <<TEXT

Airflow is at http://localhost:8080 while this runs:
  $kubectl port-forward service/airflow-api-server 8080
Log in as admin, with the password that this prints:
  $kubectl get secret quayline --template '{{index .data "admin-password" | base64decode}}'
The DAGs start paused. Switch one on in the UI, and get its results with: make k8s-download NAMESPACE=$NAMESPACE
TEXT
