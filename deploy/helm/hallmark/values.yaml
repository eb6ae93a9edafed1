# docs/guides/deploy.md is the guide. image.repository, existingSecret, settings.url and settings.apps are required.

image:
  # No registry has the image. Build it, and push it to your own.
  repository: ""
  # The default is the chart's appVersion. To pin a digest, write TAG@sha256:DIGEST.
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# The settings file, as in docs/reference/settings.md. It is stored in a ConfigMap, so it may hold no secret.
# The chart sets the listeners, the database and the drain itself, and refuses private_tls. The pods listen only on IPv4.
# For `signing`, add your HSM's PKCS#11 library to the image, and set HALLMARK_PKCS11_PIN from a Secret in extraEnv.
settings: {}

# A Secret with the keys master-secret and admin-key, and new-master-secret while the first is being replaced.
# Each of its keys is also a file in /etc/hallmark/secrets, for settings such as apple.key_file.
# After changing it, run `kubectl rollout restart`.
existingSecret: ""

# More than one needs PostgreSQL.
replicaCount: 1

postgresql:
  # A Secret that holds the database's URL. With none, the service uses SQLite.
  existingSecret: ""
  urlKey: url

# SQLite's volume. Helm keeps the claim when the release is uninstalled.
persistence:
  existingClaim: ""
  # The default is the cluster's. SQLite needs a block device or a local disk, not NFS.
  storageClass: ""
  size: 10Gi

# How long a pod goes on serving after it is told to stop. Keep it above the time that your proxies take to drop a pod.
drainSeconds: 10

# The public listener's Service. The private listener's is always ClusterIP.
service:
  type: ClusterIP
  annotations: {}

networkPolicy:
  enabled: true
  # NetworkPolicy peers that may reach the private listener: your backends, proxies and Prometheus.
  # The pod's own node always can, which the probes need.
  privateFrom: []

# Made only for more than one replica.
podDisruptionBudget:
  enabled: true
  maxUnavailable: 1

# It needs the Prometheus Operator, and Prometheus in networkPolicy.privateFrom.
serviceMonitor:
  enabled: false
  interval: 30s
  labels: {}

resources:
  requests:
    cpu: 250m
    memory: 256Mi
  limits:
    memory: 1Gi

podSecurityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  fsGroup: 65532
  # Otherwise each mount would let the group read the database.
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile:
    type: RuntimeDefault

# These go into the pod as they are.
extraEnv: []
extraVolumes: []
extraVolumeMounts: []
podAnnotations: {}
podLabels: {}
serviceAccountName: ""
priorityClassName: ""
nodeSelector: {}
tolerations: []
affinity: {}
topologySpreadConstraints: []
