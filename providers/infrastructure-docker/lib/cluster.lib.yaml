#@ load("@ytt:data", "data")

#@ values = data.values
#@ name = values.CLUSTER_NAME

#@ def metadata(suffix=""):
name: #@ name + suffix
namespace: #@ values.NAMESPACE
#@ end

#@ def ref(group, kind, suffix=""):
apiGroup: #@ group + ".cluster.x-k8s.io"
kind: #@ kind
name: #@ name + suffix
#@ end

#! Machines share the host's disk, whose free space says nothing about them.
#@ def node_registration():
nodeRegistration:
  kubeletExtraArgs:
    - name: eviction-hard
      value: imagefs.available<0%,nodefs.available<0%,nodefs.inodesFree<0%
#@ end

#@ def machine_template():
template:
  spec:
    backend:
      #@ if values.DOCKER_NODE_IMAGE or values.SELF_HOSTED:
      docker:
        #@ if/end values.DOCKER_NODE_IMAGE:
        customImage: #@ values.DOCKER_NODE_IMAGE
        #@ if/end values.SELF_HOSTED:
        extraMounts:
          - {hostPath: /var/run/docker.sock, containerPath: /var/run/docker.sock}
      #@ else:
      docker: {}
      #@ end
#@ end

#@ def cluster():
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: #@ metadata()
spec:
  clusterNetwork:
    pods:
      cidrBlocks: #@ [values.POD_CIDR]
    services:
      cidrBlocks: #@ [values.SERVICE_CIDR]
    serviceDomain: #@ values.SERVICE_DOMAIN
  controlPlaneRef: #@ ref("controlplane", "KubeadmControlPlane", "-control-plane")
  infrastructureRef: #@ ref("infrastructure", "DevCluster")
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: DevCluster
metadata: #@ metadata()
spec:
  backend:
    docker: {}
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlane
metadata: #@ metadata("-control-plane")
spec:
  replicas: #@ values.CONTROL_PLANE_MACHINE_COUNT
  version: #@ values.KUBERNETES_VERSION
  machineTemplate:
    spec:
      infrastructureRef: #@ ref("infrastructure", "DevMachineTemplate", "-control-plane")
  kubeadmConfigSpec:
    clusterConfiguration:
      apiServer:
        #! The names under which the host reaches the load balancer's published port.
        certSANs: [127.0.0.1, 0.0.0.0, host.docker.internal, localhost]
    initConfiguration: #@ node_registration()
    joinConfiguration: #@ node_registration()
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: DevMachineTemplate
metadata: #@ metadata("-control-plane")
spec: #@ machine_template()
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDeployment
metadata: #@ metadata("-md-0")
spec:
  clusterName: #@ name
  replicas: #@ values.WORKER_MACHINE_COUNT
  selector:
    matchLabels:
      cluster.x-k8s.io/cluster-name: #@ name
      cluster.x-k8s.io/deployment-name: #@ name + "-md-0"
  template:
    metadata:
      labels:
        cluster.x-k8s.io/cluster-name: #@ name
        cluster.x-k8s.io/deployment-name: #@ name + "-md-0"
    spec:
      clusterName: #@ name
      version: #@ values.KUBERNETES_VERSION
      bootstrap:
        configRef: #@ ref("bootstrap", "KubeadmConfigTemplate", "-md-0")
      infrastructureRef: #@ ref("infrastructure", "DevMachineTemplate", "-md-0")
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: DevMachineTemplate
metadata: #@ metadata("-md-0")
spec: #@ machine_template()
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfigTemplate
metadata: #@ metadata("-md-0")
spec:
  template:
    spec:
      joinConfiguration: #@ node_registration()
#@ end

#@ def health_check(suffix, operator):
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineHealthCheck
metadata: #@ metadata(suffix)
spec:
  clusterName: #@ name
  selector:
    matchExpressions:
      - key: cluster.x-k8s.io/control-plane
        operator: #@ operator
  checks:
    nodeStartupTimeoutSeconds: 900
    unhealthyNodeConditions:
      - {type: Ready, status: Unknown, timeoutSeconds: 300}
      - {type: Ready, status: "False", timeoutSeconds: 300}
#@ end
