apiVersion: lcm/v1
kind: Provider
metadata:
  name: cert-manager
spec:
  version: v1.21.1
  description: Certificates for the providers' webhooks
  base:
    source: https://github.com/cert-manager/cert-manager/releases/tag/v1.21.1
