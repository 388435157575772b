apiVersion: batch/v1
kind: CronJob
metadata:
  name: daskbgi
spec:
  jobTemplate:
    spec:
      template:
        spec:
          containers:
            - name: run
              env:
                - name: DASK_SCHEDULER_ADDRESS
                  value: tls://daskbgi-scheduler:8786
              envFrom:
                - secretRef:
                    name: daskbgi-s3
                - configMapRef:
                    name: daskbgi-dask
              resources:
                limits:
                  cpu: "1"
                  memory: 4Gi
              volumeMounts:
                - name: tls
                  mountPath: /etc/daskbgi-tls
                  readOnly: true
          volumes:
            - name: tls
              secret:
                secretName: daskbgi-tls
                defaultMode: 0440
