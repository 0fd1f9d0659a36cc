# Airflow's own database.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../database]
labels:
  - {pairs: {app.kubernetes.io/name: postgres}, includeSelectors: true}
patches:
  - path: server.yaml
  - target: {name: database}
    patch: '[{"op": "replace", "path": "/metadata/name", "value": "postgres"}]'
