apiVersion: kubernetes.dask.org/v1
kind: DaskCluster
metadata:
  name: daskbgi
spec:
  scheduler:
    service:
      type: ClusterIP
      selector:
        dask.org/cluster-name: daskbgi
        dask.org/component: scheduler
      ports:
        - name: tcp-comm
          protocol: TCP
          port: 8786
          targetPort: tcp-comm
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext: &pod-security
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: scheduler
          image: daskbgi
          command: [dask, scheduler]
          args:
            - --protocol=tls
            - --host=$(POD_IP)
            - --port=8786
            - --no-dashboard
            - --dashboard-address=127.0.0.1:0
          env:
            - &pod-ip
              name: POD_IP
              valueFrom:
                fieldRef:
                  fieldPath: status.podIP
          envFrom:
            - configMapRef:
                name: daskbgi-dask
          ports:
            - name: tcp-comm
              containerPort: 8786
              protocol: TCP
          resources:
            limits:
              cpu: "1"
              memory: 2Gi
          securityContext: &container-security
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities:
              drop: [ALL]
          volumeMounts: &mounts
            - name: tls
              mountPath: /etc/daskbgi-tls
              readOnly: true
            - name: tmp
              mountPath: /tmp
      volumes: &volumes
        - name: tls
          secret:
            secretName: daskbgi-tls
            defaultMode: 0440
        - name: tmp
          emptyDir:
            sizeLimit: 10Gi
  worker:
    replicas: 4
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext: *pod-security
      containers:
        - name: worker
          image: daskbgi
          command: [dask, worker]
          args:
            - --name=$(DASK_WORKER_NAME)
            - --host=$(POD_IP)
            - --nthreads=1
            - --no-dashboard
            - --dashboard-address=127.0.0.1:0
          env:
            - *pod-ip
            - name: DASK_SCHEDULER_ADDRESS # the operator's own value has no TLS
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
          securityContext: *container-security
          volumeMounts: *mounts
      volumes: *volumes
