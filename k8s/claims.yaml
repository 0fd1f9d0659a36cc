apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: quayline-data
spec:
  accessModes: [ReadWriteOnce]
  resources: {requests: {storage: 10Gi}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: quayline-logs
spec:
  accessModes: [ReadWriteOnce]
  resources: {requests: {storage: 2Gi}}
