#@ load("@ytt:data", "data")
#@ load("@ytt:overlay", "overlay")

#@overlay/match by=overlay.subset({"kind": "Cluster"}), expects="0+"
#@overlay/match-child-defaults missing_ok=True
---
metadata:
  labels:
    owner: #@ data.values.{{.Prefix}}_OWNER
