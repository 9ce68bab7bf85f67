apiVersion: lcm/v1
kind: Provider
metadata:
  name: {{.Name}}
spec:
  version: {{.Version}}
  description: Labels every cluster with its owner
  # The overlays run only when one of these is set. Remove the line to run them always.
  activatedBy: [{{.Prefix}}_OWNER]
