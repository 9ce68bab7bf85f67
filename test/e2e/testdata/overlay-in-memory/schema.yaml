#@data/values-schema
---
PLANE_IMAGE: 1s
WORKER_IMAGE: 1s
KUBERNETES_VERSION: ""
