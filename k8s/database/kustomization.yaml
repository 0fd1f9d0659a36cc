# One PostgreSQL. ../postgres and ../warehouse each give it a name, a claim and passwords.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [database.yaml]
