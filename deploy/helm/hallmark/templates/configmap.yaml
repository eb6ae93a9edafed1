{{- $_ := required "Set settings.url to the address by which apps know the service." .Values.settings.url -}}
{{- $_ := required "List your apps in settings.apps." .Values.settings.apps -}}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "hallmark.metadata" . | nindent 2 }}
data:
  hallmark.json5: {{ toPrettyJson .Values.settings | quote }}
