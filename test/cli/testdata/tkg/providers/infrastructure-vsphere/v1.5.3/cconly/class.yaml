#@ load("@ytt:data", "data")
---
apiVersion: cluster.x-k8s.io/v1beta1
kind: ClusterClass
metadata:
  name: tkg-vsphere-default-v1.0.0
  annotations:
    template: #@ data.values.VSPHERE_TEMPLATE
