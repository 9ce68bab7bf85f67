apiVersion: lcm/v1
kind: BOM
metadata:
  name: builtin
spec:
  providers:
    - {name: cert-manager, version: v1.21.1, source: "builtin://cert-manager"}
    - {name: cluster-api, version: v1.14.0, source: "builtin://cluster-api"}
    - {name: bootstrap-kubeadm, version: v1.14.0, source: "builtin://bootstrap-kubeadm"}
    - {name: control-plane-kubeadm, version: v1.14.0, source: "builtin://control-plane-kubeadm"}
    - {name: infrastructure-docker, version: v1.14.0, source: "builtin://infrastructure-docker"}
    - {name: infrastructure-gcp, version: v1.12.0, source: "builtin://infrastructure-gcp"}
    - {name: infrastructure-vcd, version: v1.3.2, source: "builtin://infrastructure-vcd"}
    - {name: infrastructure-aws, version: v2.11.1, source: "builtin://infrastructure-aws"}
    - {name: infrastructure-azure, version: v1.26.0, source: "builtin://infrastructure-azure"}
    - {name: infrastructure-vsphere, version: v1.16.1, source: "builtin://infrastructure-vsphere"}
    - {name: infrastructure-openstack, version: v0.14.7, source: "builtin://infrastructure-openstack"}
    - {name: infrastructure-hetzner, version: v1.1.8, source: "builtin://infrastructure-hetzner"}
    - {name: addon-orc, version: v2.4.0, source: "builtin://addon-orc"}
    - {name: addon-helm, version: v0.6.4, source: "builtin://addon-helm"}
    - {name: overlay-features, version: v1.0.0, source: "builtin://overlay-features"}
    - {name: overlay-cloud, version: v1.0.0, source: "builtin://overlay-cloud"}
