# ORC uses no part of Cluster API, so its release states no contract. It works with this one as with any.
apiVersion: clusterctl.cluster.x-k8s.io/v1alpha3
kind: Metadata
releaseSeries:
  - {major: 2, minor: 4, contract: v1beta1}
  - {major: 2, minor: 5, contract: v1beta1}
  - {major: 2, minor: 6, contract: v1beta1}
