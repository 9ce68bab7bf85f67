apiVersion: lcm/v1
kind: Provider
metadata:
  name: {{.Name}}
spec:
  version: {{.Version}}
  description: Clusters on {{.Kind}}
  defaultPlan: dev
  requires:
    cluster-api: ">=1.11"
