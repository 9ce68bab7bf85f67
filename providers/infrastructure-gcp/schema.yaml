#@ load("/lib/rules.star", "cidr", "kubernetes_version", "odd", "resource_name")

#@data/values-schema
---
#@schema/desc "Name of the cluster, and the start of its cloud resources' names."
#@schema/validation resource_name
CLUSTER_NAME: ""

#@schema/desc "Namespace of the cluster's objects."
NAMESPACE: default

#@schema/desc "Kubernetes version; the one in IMAGE_ID."
#@schema/validation kubernetes_version
KUBERNETES_VERSION: ""

#@schema/desc "Number of control plane machines."
#@schema/validation odd
CONTROL_PLANE_MACHINE_COUNT: 1

#@schema/desc "Number of worker machines."
#@schema/validation min=0
WORKER_MACHINE_COUNT: 1

#@schema/desc "ID of the Google Cloud project."
#@schema/validation min_len=1
GCP_PROJECT: ""

#@schema/desc "Region, such as europe-west4."
#@schema/validation min_len=1
GCP_REGION: ""

#@schema/desc "VPC network. Machines have no public address, so it needs Cloud NAT."
#@schema/validation min_len=1
GCP_NETWORK_NAME: default

#@schema/desc "Machine image with kubeadm and the kubelet, as projects/PROJECT/global/images/NAME."
#@schema/validation min_len=1
IMAGE_ID: ""

#@schema/desc "Machine type of the control plane."
#@schema/validation min_len=1
GCP_CONTROL_PLANE_MACHINE_TYPE: n2-standard-2

#@schema/desc "Machine type of the workers."
#@schema/validation min_len=1
GCP_NODE_MACHINE_TYPE: n2-standard-2

#@schema/desc "Size of each machine's boot disk, in GB."
#@schema/validation min=10
GCP_DISK_SIZE_GB: 50

#@schema/desc "Address range of pods."
#@schema/validation cidr
POD_CIDR: 192.168.0.0/16

#@schema/desc "Address range of services."
#@schema/validation cidr
SERVICE_CIDR: 10.96.0.0/12
