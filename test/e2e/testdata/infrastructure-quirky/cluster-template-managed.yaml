# A managed service: no Machines, and a pool that states no version.
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: ${CLUSTER_NAME}
spec:
  controlPlaneRef:
    apiGroup: controlplane.cluster.x-k8s.io
    kind: QuirkyManagedControlPlane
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
kind: QuirkyManagedControlPlane
metadata:
  name: ${CLUSTER_NAME}-control-plane
spec:
  version: ${KUBERNETES_VERSION}
  sshKey: ${QUIRKY_SSH_KEY:=""}
  logLevel: ${QUIRKY_LOG_LEVEL:=info}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachinePool
metadata:
  name: ${CLUSTER_NAME}-pool-0
spec:
  clusterName: ${CLUSTER_NAME}
  replicas: ${WORKER_MACHINE_COUNT:=1}
  template:
    spec:
      clusterName: ${CLUSTER_NAME}
      bootstrap: {dataSecretName: ""}
      infrastructureRef:
        apiGroup: infrastructure.cluster.x-k8s.io
        kind: QuirkyManagedMachinePool
        name: ${CLUSTER_NAME}-pool-0
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: QuirkyManagedMachinePool
metadata:
  name: ${CLUSTER_NAME}-pool-0
spec:
  size: small
