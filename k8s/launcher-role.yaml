# In place of the chart's role, which also grants pods/exec.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: step-launcher
rules:
  - {apiGroups: [""], resources: [pods], verbs: [create, delete, list, watch]}
  - {apiGroups: [""], resources: [pods/log], verbs: [get]}
  - {apiGroups: [""], resources: [secrets], verbs: [create]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: step-launcher
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: step-launcher}
subjects:
  - {kind: ServiceAccount, name: airflow-scheduler}
