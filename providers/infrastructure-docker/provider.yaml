apiVersion: lcm/v1
kind: Provider
metadata:
  name: infrastructure-docker
spec:
  version: v1.14.0
  description: Containers as machines, for development
  base:
    source: https://github.com/kubernetes-sigs/cluster-api/releases/tag/v1.14.0
  defaultPlan: dev
  requires:
    cluster-api: ">=1.11"
