apiVersion: lcm/v1
kind: Provider
metadata:
  name: infrastructure-openstack
spec:
  version: v0.14.7
  description: OpenStack
  base:
    source: https://github.com/kubernetes-sigs/cluster-api-provider-openstack/releases/tag/v0.14.7
  prerequisites: [addon-orc]
