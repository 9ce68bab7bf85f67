#@data/values-schema
---
#@schema/desc "The team that owns the cluster."
{{.Prefix}}_OWNER: ""
