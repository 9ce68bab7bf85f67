#@data/values-schema
---
#! The default plan. The components have no variables.
#@schema/desc "The name of the cluster, which also starts the names of its objects and machines."
#@schema/examples ("", "demo")
CLUSTER_NAME: ""

#@schema/desc "The Kubernetes version of the cluster, with a leading v. The machines download and install it when they first boot."
#@schema/examples ("", "v1.34.1")
KUBERNETES_VERSION: ""

#@schema/desc "The number of control plane machines. It must be odd, because each runs a member of etcd."
#@schema/examples ("", 3)
#@schema/validation min=1
CONTROL_PLANE_MACHINE_COUNT: 0

#@schema/desc "The number of worker machines in Hetzner Cloud."
#@schema/examples ("", 2)
#@schema/validation min=0
WORKER_MACHINE_COUNT: 0

#@schema/desc "The Hetzner Cloud location of the cloud servers and of the API server's load balancer. List the locations with: hcloud location list"
#@schema/examples ("", "fsn1")
#@schema/validation one_of=["fsn1", "nbg1", "hel1", "ash", "hil", "sin"]
HCLOUD_REGION: ""

#@schema/desc "The server type of the control plane machines, which must be on offer in HCLOUD_REGION and have at least 2 vCPUs and 2 GB of memory. List the types with: hcloud server-type list"
#@schema/examples ("", "cpx32")
#@schema/validation min_len=1
HCLOUD_CONTROL_PLANE_MACHINE_TYPE: ""

#@schema/desc "The server type of the worker machines, which must be on offer in HCLOUD_REGION. List the types with: hcloud server-type list"
#@schema/examples ("", "cpx32")
#@schema/validation min_len=1
HCLOUD_WORKER_MACHINE_TYPE: ""

#@schema/desc "The name of an SSH key for root on the cloud servers, from the project whose API token you put in the Secret hcloud (key hcloud) in the cluster's namespace. List the keys with: hcloud ssh-key list"
#@schema/examples ("", "demo-key")
#@schema/validation min_len=1
SSH_KEY_NAME: ""

#! The plans with bare metal servers.
#@schema/desc "The value of the label baremetal-pool on the HetznerBareMetalHost objects that the cluster may take. List the hosts with: kubectl get hetznerbaremetalhosts -L baremetal-pool"
#@schema/examples ("", "pool-1")
BAREMETAL_POOL: ""
