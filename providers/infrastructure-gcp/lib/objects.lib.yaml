#! The objects of Cluster API's core.
#@ load("@ytt:data", "data")

#@ values = data.values
#@ name = values.CLUSTER_NAME

#@ def metadata(suffix=""):
name: #@ name + suffix
namespace: #@ values.NAMESPACE
labels:
  cluster.x-k8s.io/cluster-name: #@ name
#@ end

#@ def ref(group, kind, suffix=""):
apiGroup: #@ group + ".cluster.x-k8s.io"
kind: #@ kind
name: #@ name + suffix
#@ end

#@ def cluster_object(infrastructure_kind):
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: #@ metadata()
spec:
  clusterNetwork:
    pods:
      cidrBlocks: #@ [values.POD_CIDR]
    services:
      cidrBlocks: #@ [values.SERVICE_CIDR]
  controlPlaneRef: #@ ref("controlplane", "KubeadmControlPlane", "-control-plane")
  infrastructureRef: #@ ref("infrastructure", infrastructure_kind)
#@ end

#! All workers share the templates NAME-md-0.
#@ def machine_deployment(suffix, replicas, machine_kind, failure_domain=None):
#@ labels = {"cluster.x-k8s.io/cluster-name": name, "cluster.x-k8s.io/deployment-name": name + suffix}
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDeployment
metadata: #@ metadata(suffix)
spec:
  clusterName: #@ name
  replicas: #@ replicas
  selector:
    matchLabels: #@ labels
  template:
    metadata:
      labels: #@ labels
    spec:
      clusterName: #@ name
      version: #@ values.KUBERNETES_VERSION
      #@ if/end failure_domain:
      failureDomain: #@ failure_domain
      bootstrap:
        configRef: #@ ref("bootstrap", "KubeadmConfigTemplate", "-md-0")
      infrastructureRef: #@ ref("infrastructure", machine_kind, "-md-0")
#@ end

#@ def health_checks():
#@ for/end suffix, operator in [("-control-plane", "Exists"), ("-workers", "DoesNotExist")]:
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
    nodeStartupTimeoutSeconds: 1200
    unhealthyNodeConditions:
      - {type: Ready, status: Unknown, timeoutSeconds: 300}
      - {type: Ready, status: "False", timeoutSeconds: 300}
#@ end
