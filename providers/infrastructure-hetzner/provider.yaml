apiVersion: lcm/v1
kind: Provider
metadata:
  name: infrastructure-hetzner
spec:
  version: v1.1.8
  description: Hetzner Cloud and bare metal
  base:
    source: https://github.com/syself/cluster-api-provider-hetzner/releases/tag/v1.1.8
  # The limit of a server's user data.
  kinds:
    HCloudMachine:
      cloudConfig: {maxBytes: 32768}
    HCloudMachineTemplate:
      cloudConfig: {maxBytes: 32768}
