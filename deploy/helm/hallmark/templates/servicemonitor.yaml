{{- if .Values.serviceMonitor.enabled -}}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ include "hallmark.name" . | quote }}
  namespace: {{ quote .Release.Namespace }}
  labels:
    {{- merge (dict) .Values.serviceMonitor.labels (include "hallmark.labels" . | fromYaml) | toYaml | nindent 4 }}
spec:
  {{- /* The alerts expect the job to be named hallmark. */}}
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels:
      {{- include "hallmark.selector" . | nindent 6 }}
      app.kubernetes.io/component: private
  endpoints:
    - port: private
      path: /metrics
      interval: {{ quote .Values.serviceMonitor.interval }}
{{- end }}
