apiVersion: lcm/v1
kind: Provider
metadata:
  name: bootstrap-kubeadm
spec:
  version: v1.14.0
  description: Nodes that kubeadm sets up
  base:
    source: https://github.com/kubernetes-sigs/cluster-api/releases/tag/v1.14.0
