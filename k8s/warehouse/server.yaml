apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: database
spec:
  serviceName: warehouse
  template:
    spec:
      containers:
        - name: postgres
          env:
            - {name: POSTGRES_USER, value: postgres}
            - {name: POSTGRES_DB, value: warehouse}
            - {name: WRITER_PASSWORD_FILE, value: /passwords/writer}
            - {name: READER_PASSWORD_FILE, value: /passwords/reader}
      volumes:
        - name: data
          persistentVolumeClaim: {claimName: warehouse}
        - name: passwords
          secret:
            secretName: quayline
            items:
              - {key: warehouse-admin-password, path: owner}
              - {key: warehouse-writer-password, path: writer}
              - {key: warehouse-reader-password, path: reader}
