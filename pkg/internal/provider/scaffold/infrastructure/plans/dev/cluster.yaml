#@ load("@ytt:data", "data")

#@ name = data.values.CLUSTER_NAME

#@ def ref(group, kind, name):
apiGroup: #@ group + ".cluster.x-k8s.io"
kind: #@ kind
name: #@ name
#@ end

---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: #@ name
spec:
  controlPlaneRef: #@ ref("controlplane", "KubeadmControlPlane", name + "-control-plane")
  infrastructureRef: #@ ref("infrastructure", "{{.Kind}}Cluster", name)
---
apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
kind: {{.Kind}}Cluster
metadata:
  name: #@ name
spec:
  region: #@ data.values.{{.Prefix}}_REGION
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlane
metadata:
  name: #@ name + "-control-plane"
spec:
  replicas: #@ data.values.CONTROL_PLANE_MACHINE_COUNT
  version: #@ data.values.KUBERNETES_VERSION
  machineTemplate:
    spec:
      infrastructureRef: #@ ref("infrastructure", "{{.Kind}}MachineTemplate", name + "-control-plane")
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDeployment
metadata:
  name: #@ name + "-md-0"
spec:
  clusterName: #@ name
  replicas: #@ data.values.WORKER_MACHINE_COUNT
  selector:
    matchLabels: {}
  template:
    spec:
      clusterName: #@ name
      version: #@ data.values.KUBERNETES_VERSION
      bootstrap:
        configRef: #@ ref("bootstrap", "KubeadmConfigTemplate", name + "-md-0")
      infrastructureRef: #@ ref("infrastructure", "{{.Kind}}MachineTemplate", name + "-md-0")
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfigTemplate
metadata:
  name: #@ name + "-md-0"
spec:
  template:
    spec:
      format: cloud-config
#@ for/end suffix in ["-control-plane", "-md-0"]:
---
apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
kind: {{.Kind}}MachineTemplate
metadata:
  name: #@ name + suffix
spec:
  template:
    spec:
      machineType: #@ data.values.{{.Prefix}}_MACHINE_TYPE
