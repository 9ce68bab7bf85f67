apiVersion: lcm/v1
kind: Provider
metadata:
  name: overlay-features
spec:
  version: v1.0.0
  description: Proxies, mirrors, audit logs, health checks, autoscaling and zones for any provider
  activatedBy:
    - NODE_HTTP_PROXY
    - NODE_HTTPS_PROXY
    - NODE_NO_PROXY
    - REGISTRY_MIRROR
    - REGISTRY_CA
    - ENABLE_AUDIT_LOGGING
    - APISERVER_EXTRA_ARGS
    - NTP_SERVERS
    - ENABLE_MHC
    - AUTOSCALER_MIN_SIZE
    - AUTOSCALER_MAX_SIZE
    - WORKER_ZONES
    - CLUSTER_RESOURCES
    - NODE_FILES
  sets:
    NODE_HTTP_PROXY: [files, preKubeadmCommands]
    NODE_HTTPS_PROXY: [files, preKubeadmCommands]
    REGISTRY_MIRROR: [files, preKubeadmCommands]
    REGISTRY_CA: [files, preKubeadmCommands]
    ENABLE_AUDIT_LOGGING: [files]
    NTP_SERVERS: [ntp]
    NODE_FILES: [files]
  adapters:
    adapters/kubeadm.star: [KubeadmConfig, KubeadmControlPlane]
    adapters/rke2.star: [RKE2Config, RKE2ControlPlane]
    adapters/k3s.star: [KThreesConfig, KThreesControlPlane]
    adapters/talos.star: [TalosConfig, TalosControlPlane]
    adapters/eks.star: [EKSConfig, NodeadmConfig]
    adapters/aws.star: [AWSManagedControlPlane, AWSManagedMachinePool, AWSMachinePool, ROSAMachinePool]
    adapters/azure.star: [AzureManagedControlPlane, AzureManagedMachinePool, AzureASOManagedControlPlane, AzureASOManagedMachinePool]
    adapters/gcp.star: [GCPManagedControlPlane, GCPManagedMachinePool]
    adapters/usual.star: ["*"]
