# For ReadWriteMany storage: copy this folder to k8s/local and name your storage class.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: {kind: PersistentVolumeClaim, name: quayline-(data|logs)}
    patch: |
      - {op: replace, path: /spec/accessModes, value: [ReadWriteMany]}
      - {op: add, path: /spec/storageClassName, value: your-shared-storage-class}
