apiVersion: lcm/v1
kind: Provider
metadata:
  name: cluster-api
spec:
  version: v1.14.0
  description: Cluster API's core
  base:
    source: https://github.com/kubernetes-sigs/cluster-api/releases/tag/v1.14.0
