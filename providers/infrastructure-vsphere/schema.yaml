#@ load("@ytt:assert", "assert")
#@ load("@ytt:ip", "ip")

#@ def is_host(text):
#@   if text.replace(".", "").isdigit():
#@     return assert.try_to(lambda: ip.parse_addr(text))[1] == None
#@   end
#@   return text != "" and "/" not in text
#@ end

#@data/values-schema
---
#! The default plan.
#@schema/desc "The name of the cluster, which also starts the names of its objects and machines."
#@schema/examples ("", "demo")
CLUSTER_NAME: ""

#@schema/desc "The namespace of the management cluster that holds the cluster's objects."
#@schema/examples ("", "default")
NAMESPACE: ""

#@schema/desc "The Kubernetes version of the cluster, with a leading v. It must be the version that is installed in the machine image."
#@schema/examples ("", "v1.34.1")
KUBERNETES_VERSION: ""

#@schema/desc "The number of control plane machines. It must be odd, because each runs a member of etcd."
#@schema/examples ("", 3)
#@schema/validation min=1
CONTROL_PLANE_MACHINE_COUNT: 0

#@schema/desc "The number of worker machines."
#@schema/examples ("", 2)
#@schema/validation min=0
WORKER_MACHINE_COUNT: 0

#@schema/desc "The host name or IP address of vCenter, with no scheme or path. Both the management cluster and the new machines must be able to reach it."
#@schema/examples ("", "vcenter.example.com")
#@schema/validation min_len=1
VSPHERE_SERVER: ""

#@schema/desc "The SHA-1 or SHA-256 fingerprint of vCenter's certificate, as pairs of hex digits with colons between. It is the second column that this prints: govc about.cert -k -thumbprint"
#@schema/examples ("", "01:23:45:67:89:AB:CD:EF:01:23:45:67:89:AB:CD:EF:01:23:45:67")
VSPHERE_TLS_THUMBPRINT: ""

#@schema/desc "The vCenter account, as user@domain, that clones and deletes the machines; the components need it too. The new cluster gets a copy for its cloud provider and storage driver."
#@schema/examples ("", "capv@vsphere.example.com")
VSPHERE_USERNAME: ""

#@schema/desc "The password of VSPHERE_USERNAME, which the components need too. The templates write it between quotes in several files, so choose one without quotes or backslashes."
#@schema/examples ("", "made-up-password")
VSPHERE_PASSWORD: ""

#@schema/desc "The name of the datacenter of the machines. List the datacenters with: govc find / -type d"
#@schema/examples ("", "dc1")
#@schema/validation min_len=1
VSPHERE_DATACENTER: ""

#@schema/desc "The name or inventory path of the resource pool of the machines; the root pool of a vSphere cluster ends in /Resources. List the pools with: govc find / -type p"
#@schema/examples ("", "/dc1/host/cluster1/Resources")
#@schema/validation min_len=1
VSPHERE_RESOURCE_POOL: ""

#@schema/desc "The optional datastore of the machines' disks; without one, the storage policy picks it, or else the datacenter's only datastore is used. List the datastores with: govc find / -type s"
#@schema/examples ("", "datastore1")
#@lcm/optional
VSPHERE_DATASTORE: ""

#@schema/desc "The optional name of a VM storage policy for the machines' disks; without one, no policy is used. List the policies with: govc storage.policy.ls"
#@schema/examples ("", "vSAN Default Storage Policy")
#@lcm/optional
VSPHERE_STORAGE_POLICY: ""

#@schema/desc "The optional VM folder of the machines, which must exist; without one, they go in the datacenter's top VM folder. List the folders with: govc find / -type f"
#@schema/examples ("", "/dc1/vm/kubernetes")
#@lcm/optional
VSPHERE_FOLDER: ""

#@schema/desc "The network or port group of the machines, which needs DHCP in every plan but node-ipam and must not overlap the pod range 192.168.0.0/16. List the networks with: govc ls '/*/network'"
#@schema/examples ("", "VM Network")
VSPHERE_NETWORK: ""

#@schema/desc "The name or path of the VM template to clone: an imported Cluster API node image that holds KUBERNETES_VERSION (Flatcar for the ignition plan). List the templates with: govc find / -type m -config.template true"
#@schema/examples ("", "ubuntu-2404-kube-v1.34.1")
#@schema/validation min_len=1
VSPHERE_TEMPLATE: ""

#@schema/desc "The public SSH key that may log in to every machine as capv (core on Flatcar), with sudo. Give the one line of a file such as ~/.ssh/id_ed25519.pub; the kubeadm CRDs refuse an empty key."
#@schema/examples ("", "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA made-up@example.com")
VSPHERE_SSH_AUTHORIZED_KEY: ""

#@schema/desc "The address of the API server: a free IP address in the machines' subnet, outside its DHCP range, which kube-vip will claim. In the external-loadbalancer plan it is the address of your load balancer."
#@schema/examples ("", "192.0.2.10")
#@schema/validation ("an IP address or a host's name", is_host)
CONTROL_PLANE_ENDPOINT_IP: ""

#@schema/desc "The port on which clients reach the API server. Keep 6443 unless a load balancer of your own forwards another port, since kube-vip and the API server stay on 6443."
#@schema/validation min=1, max=65535
CONTROL_PLANE_ENDPOINT_PORT: 0

#@schema/desc "The network interface of the control plane machines, such as eth0, on which kube-vip announces the endpoint address. When it is empty, kube-vip takes the interface of the default route."
VIP_NETWORK_INTERFACE: ""

#@schema/desc "The image tag of the vSphere cloud provider that runs in the new cluster. Take a release of cloud-provider-vsphere with the same minor version as KUBERNETES_VERSION; its patch number may differ."
#@schema/examples ("", "v1.34.0")
#@schema/validation min_len=1
CPI_IMAGE_K8S_VERSION: ""

#! The components, which also need VSPHERE_USERNAME and VSPHERE_PASSWORD.
#@schema/desc "The address, as host:port or :port, on which the controller serves its metrics and diagnostics."
CAPI_DIAGNOSTICS_ADDRESS: ""

#@schema/desc "When true, the controller serves its metrics over plain HTTP with no authentication, and does not serve its profiling and log level endpoints."
CAPI_INSECURE_DIAGNOSTICS: false

#@schema/desc "When true, vSphere is asked to keep the machines of a control plane or machine deployment on different ESXi hosts."
EXP_NODE_ANTI_AFFINITY: false

#@schema/desc "When true, the controller uses a priority queue, which handles changed objects before routine resyncs."
EXP_PRIORITY_QUEUE: false

#@schema/desc "When true, the controller reconciles each object at most once a second. It needs EXP_PRIORITY_QUEUE to be true."
EXP_RECONCILER_RATE_LIMITING: false

#@schema/desc "When true, a machine may have several network interfaces. It applies only on a vSphere Supervisor."
EXP_MULTI_NETWORKS: false

#@schema/desc "When true, the failure domains are the zones of the cluster's namespace. It applies only on a vSphere Supervisor."
EXP_NAMESPACE_SCOPED_ZONES: false

#@schema/desc "When true, vSphere chooses the zone of workers that name no failure domain. It applies only on a vSphere Supervisor."
EXP_NODE_AUTO_PLACEMENT: false

#@schema/desc "The version of the VM Operator API that the controller uses, which applies only on a vSphere Supervisor. List the served versions with: kubectl api-versions | grep vmoperator"
VM_OPERATOR_API_VERSION: ""

#! The topology plans and their classes.
#@schema/desc "The name of the ClusterClass that the cluster refers to, which also starts the names of the class's templates. The class and the cluster must be given the same name."
#@schema/examples ("", "template")
#@schema/validation min_len=1
CLUSTER_CLASS_NAME: ""

#! The node-ipam plan.
#@schema/desc "The API group of the address pool that gives the machines their IP addresses. For the in-cluster IPAM provider it is ipam.cluster.x-k8s.io."
#@schema/examples ("", "ipam.cluster.x-k8s.io")
#@schema/validation min_len=1
NODE_IPAM_POOL_API_GROUP: ""

#@schema/desc "The kind of the address pool. The in-cluster IPAM provider has InClusterIPPool, for one namespace, and GlobalInClusterIPPool."
#@schema/examples ("", "InClusterIPPool")
#@schema/validation min_len=1
NODE_IPAM_POOL_KIND: ""

#@schema/desc "The name of the address pool, which you create on the management cluster beforehand. List the in-cluster provider's pools with: kubectl get inclusterippools,globalinclusterippools"
#@schema/examples ("", "node-pool")
#@schema/validation min_len=1
NODE_IPAM_POOL_NAME: ""

#@schema/desc "The IP address of one DNS server for the machines, which get none from DHCP in the node-ipam plan."
#@schema/examples ("", "192.0.2.53")
#@schema/validation min_len=1
NAMESERVER: ""

#! The supervisor plans and their class.
#@schema/desc "The VM class that sets the CPUs and memory of the machines. List the classes in the Supervisor namespace with: kubectl get virtualmachineclasses"
#@schema/examples ("", "best-effort-medium")
#@schema/validation min_len=1
VSPHERE_MACHINE_CLASS_NAME: ""

#@schema/desc "The VM image of the machines, which must hold KUBERNETES_VERSION. List the images in the Supervisor namespace with: kubectl get virtualmachineimages"
#@schema/examples ("", "ubuntu-2404-kube-v1.34.1")
#@schema/validation min_len=1
VSPHERE_IMAGE_NAME: ""

#@schema/desc "The storage class of the machines' disks, which must be assigned to the Supervisor namespace. List the classes with: kubectl get storageclasses"
#@schema/examples ("", "vsan-default-storage-policy")
VSPHERE_STORAGE_CLASS: ""

#@schema/desc "This sets how a machine is powered off: hard cuts the power, soft shuts the guest down, and trySoft cuts the power if a shutdown does not finish. Empty means trySoft."
#@schema/validation one_of=["hard", "soft", "trySoft", ""]
VSPHERE_POWER_OFF_MODE: ""
