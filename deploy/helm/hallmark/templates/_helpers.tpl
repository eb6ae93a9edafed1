{{/* 55 characters leave room for "-private" in a Service's name. */}}
{{- define "hallmark.name" -}}
{{- contains "hallmark" .Release.Name | ternary .Release.Name (print .Release.Name "-hallmark") | trunc 55 | trimSuffix "-" -}}
{{- end -}}

{{- define "hallmark.selector" -}}
app.kubernetes.io/name: hallmark
app.kubernetes.io/instance: {{ quote .Release.Name }}
{{- end -}}

{{- define "hallmark.labels" -}}
{{ include "hallmark.selector" . }}
app.kubernetes.io/version: {{ quote .Chart.AppVersion }}
app.kubernetes.io/managed-by: {{ quote .Release.Service }}
helm.sh/chart: {{ print .Chart.Name "-" .Chart.Version | replace "+" "_" | quote }}
{{- end -}}

{{- define "hallmark.metadata" -}}
name: {{ include "hallmark.name" . | quote }}
namespace: {{ quote .Release.Namespace }}
labels:
  {{- include "hallmark.labels" . | nindent 2 }}
{{- end -}}
