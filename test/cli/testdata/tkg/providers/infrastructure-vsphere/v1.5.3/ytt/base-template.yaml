apiVersion: cluster.x-k8s.io/v1beta1
kind: Cluster
metadata:
  name: '${ CLUSTER_NAME }'
  namespace: '${ NAMESPACE }'
  annotations:
    template: '${ VSPHERE_TEMPLATE }'
