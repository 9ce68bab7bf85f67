apiVersion: lcm/v1
kind: Provider
metadata:
  name: overlay-labels
spec:
  version: v1.0.0
  appliesTo: [infrastructure-acme]
  activatedBy: [TEAM]
