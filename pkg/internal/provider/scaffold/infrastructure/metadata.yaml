apiVersion: clusterctl.cluster.x-k8s.io/v1alpha3
kind: Metadata
# Each minor version of the provider needs a line here.
releaseSeries:
  - major: {{.Major}}
    minor: {{.Minor}}
    contract: v1beta2
