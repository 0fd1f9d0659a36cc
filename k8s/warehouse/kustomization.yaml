# The database that `load` fills: a second PostgreSQL, with a writing and a read-only role.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../database]
labels:
  - {pairs: {app.kubernetes.io/name: warehouse}, includeSelectors: true}
patches:
  - path: server.yaml
  - target: {kind: PersistentVolumeClaim}
    patch: '[{"op": "replace", "path": "/spec/resources/requests/storage", "value": "5Gi"}]'
  - target: {name: database}
    patch: '[{"op": "replace", "path": "/metadata/name", "value": "warehouse"}]'
