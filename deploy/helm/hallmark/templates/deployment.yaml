{{- $name := include "hallmark.name" . -}}
{{- $repository := required "Set image.repository to where you pushed the image." .Values.image.repository -}}
{{- $secret := required "Set existingSecret to a Secret with the keys master-secret and admin-key." .Values.existingSecret -}}
{{- $postgresql := .Values.postgresql.existingSecret -}}
{{- if and (not $postgresql) (gt (int .Values.replicaCount) 1) -}}
{{- fail "SQLite serves one replica. For more, set postgresql.existingSecret." -}}
{{- end -}}
{{- /* A rolling change of database would add SQLite pods, and serve from both databases at once. */ -}}
{{- with (lookup "apps/v1" "Deployment" .Release.Namespace $name).spec -}}
{{- if and .replicas (ne (eq .strategy.type "Recreate") (empty $postgresql)) -}}
{{- fail "This would switch between SQLite and PostgreSQL. If you mean to, first upgrade with only replicaCount=0 changed." -}}
{{- end -}}
{{- end -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "hallmark.metadata" . | nindent 2 }}
spec:
  replicas: {{ int .Values.replicaCount }}
  strategy:
    {{- if $postgresql }}
    type: RollingUpdate
    rollingUpdate:
      maxUnavailable: 0
      maxSurge: 1
    {{- else }}
    {{- /* A new release migrates the file, so the old one must have stopped. */}}
    type: Recreate
    {{- end }}
  selector:
    matchLabels:
      {{- include "hallmark.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (include "hallmark.labels" . | fromYaml) (.Values.podLabels | default dict) | toYaml | nindent 8 }}
      annotations:
        {{- /* The service reads its settings once, so a change must replace the pods. */}}
        {{- merge (dict "checksum/settings" (toJson .Values.settings | sha256sum)) (.Values.podAnnotations | default dict) | toYaml | nindent 8 }}
    spec:
      automountServiceAccountToken: false
      {{- /* Links would set variables such as HALLMARK_PORT, which look like settings. */}}
      enableServiceLinks: false
      {{- /* After the drain, requests get 8 seconds, and closing a database that hangs can take 30. */}}
      terminationGracePeriodSeconds: {{ add .Values.drainSeconds 55 }}
      securityContext:
        {{- toYaml .Values.podSecurityContext | nindent 8 }}
      {{- range $field := list "imagePullSecrets" "serviceAccountName" "priorityClassName" "nodeSelector" "tolerations" "affinity" "topologySpreadConstraints" }}
      {{- with get $.Values $field }}
      {{- dict $field . | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
      containers:
        - name: hallmark
          image: {{ print $repository ":" (.Values.image.tag | default .Chart.AppVersion) | quote }}
          imagePullPolicy: {{ quote .Values.image.pullPolicy }}
          args: [serve]
          {{- /* These are variables so that they override the image's, and so that `kubectl exec` has them too. */}}
          env:
            - name: HALLMARK_CONFIG
              value: /etc/hallmark/settings/hallmark.json5
            - name: HALLMARK_LISTEN
              value: 0.0.0.0:8080
            - name: HALLMARK_PRIVATE_LISTEN
              value: 0.0.0.0:8081
            - name: HALLMARK_DRAIN_SECONDS
              value: {{ int .Values.drainSeconds | quote }}
            - name: HALLMARK_SECRET
              valueFrom:
                secretKeyRef: { name: {{ quote $secret }}, key: master-secret }
            - name: HALLMARK_NEW_SECRET
              valueFrom:
                secretKeyRef: { name: {{ quote $secret }}, key: new-master-secret, optional: true }
            - name: HALLMARK_ADMIN_KEY
              valueFrom:
                secretKeyRef: { name: {{ quote $secret }}, key: admin-key }
            {{- if $postgresql }}
            - name: HALLMARK_DATABASE
              valueFrom:
                secretKeyRef: { name: {{ quote $postgresql }}, key: {{ quote .Values.postgresql.urlKey }} }
            {{- else }}
            - name: HALLMARK_DATA
              value: /var/lib/hallmark
            {{- end }}
            {{- with .Values.extraEnv }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          ports:
            - name: public
              containerPort: 8080
            - name: private
              containerPort: 8081
          {{- /* A start may have to migrate the database, so it gets ten minutes. */}}
          startupProbe:
            httpGet: { path: /readyz, port: private }
            periodSeconds: 2
            timeoutSeconds: 3
            failureThreshold: 300
          {{- /* /readyz would drop every pod when the database fails, though some routes still work then. */}}
          readinessProbe:
            httpGet: { path: /servingz, port: private }
            periodSeconds: 5
            timeoutSeconds: 3
          livenessProbe:
            httpGet: { path: /healthz, port: private }
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          resources:
            {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: settings
              mountPath: /etc/hallmark/settings
              readOnly: true
            - name: secrets
              mountPath: /etc/hallmark/secrets
              readOnly: true
            - name: data
              mountPath: /var/lib/hallmark
              {{- /* An empty URL counts as none. If it could write here, each replica would then make its own SQLite file. */}}
              readOnly: {{ not (empty $postgresql) }}
            {{- with .Values.extraVolumeMounts }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
      volumes:
        - name: settings
          configMap:
            name: {{ quote $name }}
        - name: secrets
          secret:
            secretName: {{ quote $secret }}
        - name: data
          {{- if $postgresql }}
          emptyDir: {}
          {{- else }}
          persistentVolumeClaim:
            claimName: {{ .Values.persistence.existingClaim | default $name | quote }}
          {{- end }}
        {{- with .Values.extraVolumes }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
