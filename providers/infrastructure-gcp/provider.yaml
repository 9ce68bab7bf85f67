apiVersion: lcm/v1
kind: Provider
metadata:
  name: infrastructure-gcp
spec:
  version: v1.12.0
  description: Google Cloud
  base:
    source: https://github.com/kubernetes-sigs/cluster-api-provider-gcp/releases/tag/v1.12.0
  defaultPlan: dev
  requires:
    cluster-api: ">=1.11"
  # The limit of one value of an instance's metadata.
  kinds:
    GCPMachine:
      cloudConfig: {maxBytes: 262144}
    GCPMachineTemplate:
      cloudConfig: {maxBytes: 262144}
