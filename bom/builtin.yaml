apiVersion: lcm/v1
kind: BOM
metadata:
  name: builtin
spec:
  providers:
    - {name: cert-manager, version: v1.18.0, source: "builtin://cert-manager"}
    - {name: cluster-api, version: v1.14.0, source: "builtin://cluster-api"}
    - {name: bootstrap-kubeadm, version: v1.14.0, source: "builtin://bootstrap-kubeadm"}
    - {name: control-plane-kubeadm, version: v1.14.0, source: "builtin://control-plane-kubeadm"}
    - {name: infrastructure-docker, version: v1.14.0, source: "builtin://infrastructure-docker"}
