#@ load("@ytt:data", "data")
#@ load("@ytt:overlay", "overlay")
#@overlay/match by=overlay.subset({"kind": "Cluster"})
---
metadata:
  name: #@ data.values.CLUSTER_NAME
  #@ if/end not data.values.ENABLE_AUTOSCALER:
  annotations:
    template: #@ data.values.VSPHERE_TEMPLATE
