apiVersion: lcm/v1
kind: Provider
spec:
  defaultPlan: small
