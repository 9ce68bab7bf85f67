# Every variable has a default, so the plans need no values.
KUBERNETES_VERSION: v1.34.0
