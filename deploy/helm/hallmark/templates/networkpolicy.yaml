{{- if .Values.networkPolicy.enabled -}}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "hallmark.metadata" . | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "hallmark.selector" . | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    - ports:
        - port: 8080
    {{- /* A rule with no peers would allow everyone, so it is left out. */}}
    {{- with .Values.networkPolicy.privateFrom }}
    - ports:
        - port: 8081
      from:
        {{- toYaml . | nindent 8 }}
    {{- end }}
{{- end }}
