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
  # Nova takes 65,535 bytes of user data, in base64.
  kinds:
    OpenStackMachine:
      cloudConfig: {maxBytes: 49149}
    OpenStackMachineTemplate:
      cloudConfig: {maxBytes: 49149}
