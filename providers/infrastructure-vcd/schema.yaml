#@ load("/lib/rules.star", "base64_text", "cidr", "distinct_zones", "kubernetes_version", "odd", "size", "url", "without_password", "without_zones", "zone_name")

#@data/values-schema
---
#@schema/desc "Name of the cluster."
#@schema/validation min_len=1
CLUSTER_NAME: ""

#@schema/desc "Namespace of the cluster's objects."
NAMESPACE: default

#@schema/desc "Kubernetes version; the one in VCD_TEMPLATE_NAME."
#@schema/validation kubernetes_version
KUBERNETES_VERSION: ""

#@schema/desc "Number of control plane machines."
#@schema/validation odd
CONTROL_PLANE_MACHINE_COUNT: 1

#@schema/desc "Number of worker machines, over all zones."
#@schema/validation min=0
WORKER_MACHINE_COUNT: 1

#@schema/desc "Address of Cloud Director, such as https://vcd.example.com."
#@schema/validation url
VCD_SITE: ""

#@schema/desc "Organization."
#@schema/validation min_len=1
VCD_ORGANIZATION: ""

#@schema/desc "Virtual data center of a cluster without VCD_ZONES."
#@schema/validation min_len=1, when=without_zones
VCD_ORGANIZATION_VDC: ""

#@schema/desc "Network of a cluster without VCD_ZONES."
#@schema/validation min_len=1, when=without_zones
VCD_ORGANIZATION_VDC_NETWORK: ""

#@schema/desc "Zones of one data center group, each with name, ovdc and network. Needs a base of v1.4 or later."
#@schema/validation distinct_zones
VCD_ZONES:
  #@schema/desc "One zone."
  -
    #@schema/validation zone_name
    name: ""
    #@schema/validation min_len=1
    ovdc: ""
    #@schema/validation min_len=1
    network: ""

#@schema/desc "API token, in base64; or give VCD_USERNAME_B64 and VCD_PASSWORD_B64."
#@schema/validation ("given", lambda v: v != ""), base64_text, when=without_password
VCD_REFRESH_TOKEN_B64: ""

#@schema/desc "User name, in base64."
#@schema/validation base64_text
VCD_USERNAME_B64: ""

#@schema/desc "Password, in base64."
#@schema/validation base64_text
VCD_PASSWORD_B64: ""

#@schema/desc "Catalog that holds the machines' template."
#@schema/validation min_len=1
VCD_CATALOG: ""

#@schema/desc "vApp template with kubeadm and the kubelet."
#@schema/validation min_len=1
VCD_TEMPLATE_NAME: ""

#@schema/desc "Sizing policy of the control plane."
VCD_CONTROL_PLANE_SIZING_POLICY: ""

#@schema/desc "Placement policy of the control plane."
VCD_CONTROL_PLANE_PLACEMENT_POLICY: ""

#@schema/desc "Storage profile of the control plane."
VCD_CONTROL_PLANE_STORAGE_PROFILE: ""

#@schema/desc "Sizing policy of the workers."
VCD_WORKER_SIZING_POLICY: ""

#@schema/desc "Placement policy of the workers."
VCD_WORKER_PLACEMENT_POLICY: ""

#@schema/desc "Storage profile of the workers."
VCD_WORKER_STORAGE_PROFILE: ""

#@schema/desc "Size of each machine's disk."
#@schema/validation size
DISK_SIZE: 20Gi

#@schema/desc "Address range from which load balancers get their addresses."
#@schema/validation cidr, when=lambda v: v != ""
VCD_VIP_CIDR: ""

#@schema/desc "Public key with which root can log in to the machines."
SSH_PUBLIC_KEY: ""

#@schema/desc "Repository of Kubernetes' images. A Tanzu machine template needs Tanzu's; empty is kubeadm's own."
IMAGE_REPOSITORY: ""

#@schema/desc "Tag of etcd's image, from the BOM of the machine template; empty is kubeadm's own."
ETCD_VERSION: ""

#@schema/desc "Tag of CoreDNS's image, from the BOM of the machine template; empty is kubeadm's own."
DNS_VERSION: ""

#@schema/desc "Address range of pods."
#@schema/validation cidr
POD_CIDR: 100.96.0.0/11

#@schema/desc "Address range of services."
#@schema/validation cidr
SERVICE_CIDR: 100.64.0.0/13
