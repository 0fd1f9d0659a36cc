apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: database
spec:
  serviceName: postgres
  template:
    spec:
      containers:
        - name: postgres
          env:
            - {name: POSTGRES_USER, value: airflow}
      volumes:
        - name: data
          persistentVolumeClaim: {claimName: postgres}
        - name: passwords
          secret:
            secretName: quayline
            items: [{key: airflow-db-password, path: owner}]
