#!/bin/sh
# Usage: sh k8s/in-data.sh COMMAND...
# Runs a command in the data folder, in a pod made for it, with this shell's input and output.
. k8s/common.sh
[ $# -gt 0 ] || fail "Name a command, such as: sh k8s/in-data.sh ls -l"

# The pod goes where the API server may, which mounts the same claim, and runs the same version.
like_api_server() { kube get deployment airflow-api-server --output "jsonpath={.spec.template.spec.$1}"; }
airflow_image=$(like_api_server 'containers[0].image')
pod=$(kube create --output name --filename - <<YAML
apiVersion: v1
kind: Pod
metadata:
  generateName: in-data-
  labels: {quayline/step: in-data, quayline/claims: shared}
spec:
  restartPolicy: Never
  activeDeadlineSeconds: 86400
  terminationGracePeriodSeconds: 1
  automountServiceAccountToken: false
  enableServiceLinks: false
  affinity: $(like_api_server affinity)
  nodeSelector: $(like_api_server nodeSelector)
  tolerations: $(like_api_server tolerations)
  imagePullSecrets: $(like_api_server imagePullSecrets)
  securityContext: $(like_api_server securityContext)
  containers:
    - name: shell
      image: ${airflow_image%/*}/publish:${airflow_image##*:}
      imagePullPolicy: $(like_api_server 'containers[0].imagePullPolicy')
      command: [sleep, infinity]
      resources: {requests: {cpu: 50m, memory: 64Mi}, limits: {cpu: 1, memory: 2Gi}}
      securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
      volumeMounts: [{name: data, mountPath: /data}]
  volumes:
    - $(like_api_server 'volumes[?(@.name=="data")]')
YAML
)
trap 'kube delete "$pod" --wait=false >/dev/null' EXIT
trap 'exit 130' INT TERM
kube wait "$pod" --for condition=Ready --timeout 5m >/dev/null
kube exec --stdin "$pod" -- "$@"
