apiVersion: lcm/v1
kind: Provider
metadata:
  name: {{.Name}}
spec:
  version: {{.Version}}
  description: Nodes set up by {{.Kind}}
  requires:
    cluster-api: ">=1.11"
  adapters:
    adapters/{{.Short}}.star: [{{.Kind}}Config]
