apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: ${CLUSTER_NAME}
spec:
  controlPlaneRef: {apiGroup: controlplane.cluster.x-k8s.io, kind: AcmeControlPlane, name: "${CLUSTER_NAME}"}
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: AcmeControlPlane
metadata: {name: "${CLUSTER_NAME}"}
spec: {version: "${KUBERNETES_VERSION:=v1.33.0}"}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDeployment
metadata: {name: "${CLUSTER_NAME}-md"}
spec:
  clusterName: ${CLUSTER_NAME}
  template:
    spec:
      bootstrap: {configRef: {apiGroup: bootstrap.cluster.x-k8s.io, kind: AcmeConfigTemplate, name: "${CLUSTER_NAME}-md"}}
      infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AcmeMachineTemplate, name: "${CLUSTER_NAME}-md"}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: AcmeMachineTemplate
metadata: {name: "${CLUSTER_NAME}-md"}
spec: {size: "${SIZE:=small}"}
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: AcmeConfigTemplate
metadata: {name: "${CLUSTER_NAME}-md"}
spec: {files: [{contentFrom: {secret: {name: "${CLUSTER_NAME}-md-acme-json"}}}]}
---
apiVersion: v1
kind: Secret
metadata: {name: credentials}
stringData: {password: "${PASSWORD:=none}"}
