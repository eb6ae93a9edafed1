# Three replicas on PostgreSQL, spread over zones.
image:
  repository: registry.example.com/hallmark
existingSecret: hallmark
replicaCount: 3
postgresql:
  existingSecret: hallmark-database

settings:
  url: https://attest.example.com
  apps: [ABCDE12345.com.example.app]
  # The addresses of your ingress controller's pods.
  trusted_proxies: [10.0.0.0/8]
  guards:
    pay: { level: proof, body: forwarded }

networkPolicy:
  privateFrom:
    - namespaceSelector:
        matchLabels: { kubernetes.io/metadata.name: api }
    - namespaceSelector:
        matchLabels: { kubernetes.io/metadata.name: monitoring }
      podSelector:
        matchLabels: { app.kubernetes.io/name: prometheus }

topologySpreadConstraints:
  - maxSkew: 1
    topologyKey: topology.kubernetes.io/zone
    whenUnsatisfiable: ScheduleAnyway
    labelSelector:
      matchLabels: { app.kubernetes.io/name: hallmark }
