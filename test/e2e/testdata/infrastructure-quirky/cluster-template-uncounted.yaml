# A control plane like Talos's: it names its template in a field of its own, and does not say which machines are up to date.
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: ${CLUSTER_NAME}
spec:
  controlPlaneRef:
    apiGroup: controlplane.cluster.x-k8s.io
    kind: QuirkyControlPlane
    name: ${CLUSTER_NAME}-control-plane
  infrastructureRef:
    apiGroup: infrastructure.cluster.x-k8s.io
    kind: QuirkyCluster
    name: ${CLUSTER_NAME}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: QuirkyCluster
metadata:
  name: ${CLUSTER_NAME}
spec:
  network:
    cidr: ${QUIRKY_CIDR:=10.0.0.0/16}
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: QuirkyControlPlane
metadata:
  name: ${CLUSTER_NAME}-control-plane
spec:
  replicas: ${CONTROL_PLANE_MACHINE_COUNT:=1}
  version: ${KUBERNETES_VERSION}
  infrastructureTemplate:
    apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
    kind: QuirkyMachineTemplate
    name: ${CLUSTER_NAME}-control-plane
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: QuirkyMachineTemplate
metadata:
  name: ${CLUSTER_NAME}-control-plane
spec:
  template:
    spec:
      image: ${QUIRKY_IMAGE:=first}
      sshKey: ${QUIRKY_SSH_KEY:=""}
