apiVersion: lcm/v1
kind: Provider
metadata:
  name: addon-orc
spec:
  version: v2.4.0
  description: OpenStack Resource Controller, without which the openstack provider does not start
  base:
    source: https://github.com/k-orc/openstack-resource-controller/releases/tag/v2.4.0
  components: install.yaml
