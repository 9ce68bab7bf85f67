#@ load("@ytt:data", "data")
#@ load("lib/objects.lib.yaml", "cluster_object", "machine_deployment", "metadata", "ref")
#@ load("@ytt:template", "template")

#@ values = data.values

#! The cloud provider finds an instance by its node's name, which must be the short host name.
#@ def node_registration():
nodeRegistration:
  name: '{{ ds.meta_data.local_hostname.split(".")[0] }}'
  kubeletExtraArgs:
    - {name: cloud-provider, value: external}
#@ end

#@ def machine_template(suffix, machine_type):
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: GCPMachineTemplate
metadata: #@ metadata(suffix)
spec:
  template:
    spec:
      image: #@ values.IMAGE_ID
      instanceType: #@ machine_type
      rootDeviceSize: #@ values.GCP_DISK_SIZE_GB
#@ end

#@ def cluster():
--- #@ cluster_object("GCPCluster")
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: GCPCluster
metadata: #@ metadata()
spec:
  project: #@ values.GCP_PROJECT
  region: #@ values.GCP_REGION
  network:
    name: #@ values.GCP_NETWORK_NAME
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlane
metadata: #@ metadata("-control-plane")
spec:
  replicas: #@ values.CONTROL_PLANE_MACHINE_COUNT
  version: #@ values.KUBERNETES_VERSION
  machineTemplate:
    spec:
      infrastructureRef: #@ ref("infrastructure", "GCPMachineTemplate", "-control-plane")
  kubeadmConfigSpec:
    clusterConfiguration:
      controllerManager:
        extraArgs:
          - {name: cloud-provider, value: external}
    initConfiguration:
      _: #@ template.replace(node_registration())
      #! A new load balancer takes minutes to pass its first request.
      timeouts:
        controlPlaneComponentHealthCheckSeconds: 1200
    joinConfiguration:
      _: #@ template.replace(node_registration())
      timeouts:
        controlPlaneComponentHealthCheckSeconds: 1200
--- #@ template.replace(machine_template("-control-plane", values.GCP_CONTROL_PLANE_MACHINE_TYPE))
--- #@ machine_deployment("-md-0", values.WORKER_MACHINE_COUNT, "GCPMachineTemplate")
--- #@ template.replace(machine_template("-md-0", values.GCP_NODE_MACHINE_TYPE))
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfigTemplate
metadata: #@ metadata("-md-0")
spec:
  template:
    spec:
      joinConfiguration: #@ node_registration()
#@ end
