# All that Quayline needs beside the Airflow chart. apply.sh adds the secrets and applies it.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: quayline
resources:
  - namespace.yaml
  - claims.yaml
  - launcher-role.yaml
  - network-policies.yaml
  - postgres
  - warehouse
