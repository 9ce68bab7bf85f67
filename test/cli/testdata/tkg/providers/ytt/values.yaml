#@ load("@ytt:data", "data")
#@ load("@ytt:struct", "struct")
#@ values = struct.decode(data.values)
#@ releases = [bom["release"]["version"].replace("+", "---") for bom in values.pop("boms")]
#! Shows the values with their types, as JSON.
#@ load("@ytt:json", "json")
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: values
  annotations:
    tkr-is-known: #@ str(data.values.KUBERNETES_RELEASE in releases)
data:
  values: #@ json.encode(values, indent=1)
