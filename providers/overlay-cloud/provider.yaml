apiVersion: lcm/v1
kind: Provider
metadata:
  name: overlay-cloud
spec:
  version: v1.0.0
  description: A CNI and the cloud's controller manager, from their Helm charts
  activatedBy: [ENABLE_CALICO, ENABLE_CLOUD_CONTROLLER]
  prerequisites: [addon-helm]
