apiVersion: lcm/v1
kind: BOM
metadata:
  name: included
spec:
  providers:
    - name: cluster-api
      version: v1.14.0
      source: ./core
      components: chosen-by-bom.yaml
    - name: addon-unwanted
      version: v1.0.0
      source: ./absent
