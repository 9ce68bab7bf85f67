#@ load("@ytt:data", "data")
#@ load("@ytt:overlay", "overlay")
#@overlay/match by=overlay.subset({"kind": "Cluster"})
---
metadata:
  #@overlay/match missing_ok=True
  labels:
    team: #@ data.values.TEAM
