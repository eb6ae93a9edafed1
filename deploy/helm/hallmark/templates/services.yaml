apiVersion: v1
kind: Service
metadata:
  {{- include "hallmark.metadata" . | nindent 2 }}
  {{- with .Values.service.annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  type: {{ quote .Values.service.type }}
  selector:
    {{- include "hallmark.selector" . | nindent 4 }}
  ports:
    - name: public
      port: 8080
      targetPort: public
---
apiVersion: v1
kind: Service
metadata:
  name: {{ print (include "hallmark.name" .) "-private" | quote }}
  namespace: {{ quote .Release.Namespace }}
  labels:
    {{- include "hallmark.labels" . | nindent 4 }}
    app.kubernetes.io/component: private
spec:
  type: ClusterIP
  selector:
    {{- include "hallmark.selector" . | nindent 4 }}
  ports:
    - name: private
      port: 8081
      targetPort: private
