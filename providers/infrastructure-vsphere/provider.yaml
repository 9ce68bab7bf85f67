apiVersion: lcm/v1
kind: Provider
metadata:
  name: infrastructure-vsphere
spec:
  version: v1.16.1
  description: VMware vSphere
  base:
    source: https://github.com/kubernetes-sigs/cluster-api-provider-vsphere/releases/tag/v1.16.1
