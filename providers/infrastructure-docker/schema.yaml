#@ load("/lib/rules.star", "cidr", "domain", "kubernetes_version", "odd")

#@data/values-schema
---
#@schema/desc "Name of the cluster."
#@schema/validation min_len=1
CLUSTER_NAME: ""

#@schema/desc "Namespace of the cluster's objects."
NAMESPACE: default

#@schema/desc "Kubernetes version. A kindest/node image must exist for it."
#@schema/validation kubernetes_version
KUBERNETES_VERSION: v1.34.0

#@schema/desc "Number of control plane machines."
#@schema/validation odd
CONTROL_PLANE_MACHINE_COUNT: 1

#@schema/desc "Number of worker machines."
#@schema/validation min=0
WORKER_MACHINE_COUNT: 1

#@schema/desc "Address range of pods."
#@schema/validation cidr
POD_CIDR: 192.168.0.0/16

#@schema/desc "Address range of services."
#@schema/validation cidr
SERVICE_CIDR: 10.128.0.0/12

#@schema/desc "DNS domain of services."
#@schema/validation domain
SERVICE_DOMAIN: cluster.local

#@schema/desc "Container image of the machines, in place of kindest/node."
DOCKER_NODE_IMAGE: ""

#@schema/desc "Gives the machines Docker's socket, so that this provider can run on them. `management-cluster create` sets it."
SELF_HOSTED: false
