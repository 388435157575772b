apiVersion: batch/v1
kind: CronJob
metadata:
  name: daskbgi
spec:
  schedule: "15 4 * * *" # clear of the hours that daylight saving skips or repeats
  timeZone: Europe/Madrid
  concurrencyPolicy: Forbid
  startingDeadlineSeconds: 43200 # a night that is missed altogether is made up by the next run
  jobTemplate:
    spec:
      activeDeadlineSeconds: 72000
      ttlSecondsAfterFinished: 604800
      backoffLimit: 2 # a retry does only what is missing
      podFailurePolicy:
        rules:
          - action: Ignore # a drained node does not use up a retry
            onPodConditions:
              - type: DisruptionTarget
                status: "True"
          - action: FailJob # a camera failed after its own retry, or the pipeline file is wrong
            onExitCodes:
              operator: In
              values: [1, 2]
      template:
        metadata:
          labels:
            app.kubernetes.io/name: daskbgi
        spec:
          restartPolicy: Never
          automountServiceAccountToken: false
          enableServiceLinks: false
          securityContext:
            runAsNonRoot: true
            runAsUser: 10001
            runAsGroup: 10001
            fsGroup: 10001
            seccompProfile:
              type: RuntimeDefault
          containers:
            - name: run
              image: daskbgi
              command: [daskbgi, run, /etc/daskbgi/pipeline.toml]
              envFrom:
                - secretRef:
                    name: daskbgi-s3
              resources: # the limits set the number of workers and their memory
                limits:
                  cpu: "4"
                  memory: 8Gi
              securityContext:
                readOnlyRootFilesystem: true
                allowPrivilegeEscalation: false
                capabilities:
                  drop: [ALL]
              volumeMounts:
                - name: pipeline
                  mountPath: /etc/daskbgi
                  readOnly: true
                - name: tmp
                  mountPath: /tmp
          volumes:
            - name: pipeline
              configMap:
                name: daskbgi-pipeline
            - name: tmp
              emptyDir:
                sizeLimit: 20Gi
