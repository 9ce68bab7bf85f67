#@data/values-schema
---
#! The default plan.
#@schema/desc "The name of the cluster, which also starts the names of its objects and machines."
#@schema/examples ("", "demo")
CLUSTER_NAME: ""

#@schema/desc "The Kubernetes version of the cluster, with a leading v. It must be the version in the machine image, except where Flatcar downloads Kubernetes at boot (the flatcar-sysext and topology plans)."
#@schema/examples ("", "v1.34.1")
KUBERNETES_VERSION: ""

#@schema/desc "The number of control plane machines. It must be odd, because each runs a member of etcd; the without-lb plan always has one."
#@schema/examples ("", 3)
#@schema/validation min=1
CONTROL_PLANE_MACHINE_COUNT: 0

#@schema/desc "The number of worker machines."
#@schema/examples ("", 2)
#@schema/validation min=0
WORKER_MACHINE_COUNT: 0

#@schema/desc "The name of the entry under clouds: in your clouds.yaml that the provider logs in with. It is the name that you give to openstack --os-cloud."
#@schema/examples ("", "openstack")
#@lcm/default-warning "that is the cloud of upstream's tests; set it to the entry in your clouds.yaml"
OPENSTACK_CLOUD: ""

#@schema/desc "Your clouds.yaml, with its password or application credential, as one line of base64. Download it in Horizon under Identity > Application Credentials, and encode it with: base64 < clouds.yaml | tr -d '\\n'"
#@schema/examples ("", "Y2xvdWRzOgogIG9wZW5zdGFjazoKICAgIGF1dGhfdHlwZTogdjNhcHBsaWNhdGlvbmNyZWRlbnRpYWwKICAgIGF1dGg6CiAgICAgIGF1dGhfdXJsOiBodHRwczovL2tleXN0b25lLmV4YW1wbGUuY29tOjUwMDAvdjMKICAgICAgYXBwbGljYXRpb25fY3JlZGVudGlhbF9pZDogbWFkZS11cC1pZAogICAgICBhcHBsaWNhdGlvbl9jcmVkZW50aWFsX3NlY3JldDogbWFkZS11cC1zZWNyZXQKICAgIHJlZ2lvbl9uYW1lOiBSZWdpb25PbmUK")
OPENSTACK_CLOUD_YAML_B64: ""

#@schema/desc "The optional CA certificates of the OpenStack API, in PEM; without any (or with Cg==, an empty line), the public CAs are trusted. Encode them with: base64 < ca.pem | tr -d '\\n'"
#@schema/examples ("", "Cg==")
#@lcm/optional
OPENSTACK_CLOUD_CACERT_B64: ""

#@schema/desc "The ID of the external network that gives the cluster its router gateway and the API server its floating IP. List the networks with: openstack network list --external"
#@schema/examples ("", "3f2b8c1e-5a47-4d90-8e6b-1c2d3e4f5a6b")
#@schema/validation min_len=1
OPENSTACK_EXTERNAL_NETWORK_ID: ""

#@schema/desc "The optional IPv4 address of one DNS server, not a list, for the subnet that the provider creates; your cloud's operator can name one. Without one, the machines use the resolver that the cloud's DHCP offers."
#@schema/examples ("", "192.0.2.53")
#@lcm/optional
OPENSTACK_DNS_NAMESERVERS: ""

#@schema/desc "The optional availability zone of the worker machines; without one, OpenStack chooses. List the zones with: openstack availability zone list --compute"
#@schema/examples ("", "nova")
#@lcm/optional
OPENSTACK_FAILURE_DOMAIN: ""

#@schema/desc "The name of the machines' image, which must have cloud-init, a container runtime, and kubeadm and the kubelet of KUBERNETES_VERSION, as image-builder makes it. List the images with: openstack image list"
#@schema/examples ("", "ubuntu-2404-kube-v1.34.1")
#@schema/validation min_len=1
OPENSTACK_IMAGE_NAME: ""

#@schema/desc "The name of the flavor of the control plane machines, for which kubeadm needs at least 2 vCPUs and 2 GB of memory. List the flavors with: openstack flavor list"
#@schema/examples ("", "m1.medium")
OPENSTACK_CONTROL_PLANE_MACHINE_FLAVOR: ""

#@schema/desc "The name of the flavor of the worker machines, whose disk must be large enough for the image. List the flavors with: openstack flavor list"
#@schema/examples ("", "m1.medium")
OPENSTACK_NODE_MACHINE_FLAVOR: ""

#@schema/desc "The optional name of a key pair of the user in clouds.yaml, for SSH to the machines and the bastion; without one, no key is installed. List the key pairs with: openstack keypair list"
#@schema/examples ("", "demo-key")
#@lcm/optional
OPENSTACK_SSH_KEY_NAME: ""

#! The components.
#@schema/desc "When true, the controller uses a priority queue, which handles changed objects before routine resyncs."
EXP_CAPO_PRIORITY_QUEUE: false

#@schema/desc "When true, the controller reports each flavor's capacity on the machine templates, so that the cluster autoscaler can grow a group from zero machines."
EXP_CAPO_AUTOSCALE_FROM_ZERO: false

#! The Flatcar plans.
#@schema/desc "The name of the image for the flatcar plan: Flatcar with KUBERNETES_VERSION built in, as image-builder makes it. List the images with: openstack image list"
#@schema/examples ("", "flatcar-stable-kube-v1.34.1")
#@schema/validation min_len=1
OPENSTACK_FLATCAR_IMAGE_NAME: ""

#@schema/desc "The name of the image for the flatcar-sysext plan: plain Flatcar, which downloads Kubernetes at boot. List the images with: openstack image list"
#@schema/examples ("", "flatcar-stable")
#@schema/validation min_len=1
FLATCAR_IMAGE_NAME: ""

#@schema/desc "When true, Flatcar does not download updates of its operating system. It applies to the flatcar-sysext plan and the dev-test class."
FLATCAR_DISABLE_AUTO_UPDATE: false

#! The topology plan, its dev-test class and the image templates.
#@schema/desc "The name of the Secret that holds your clouds.yaml under the key clouds.yaml. The topology plan does not create it, so create it in the cluster's namespace first."
#@lcm/default-warning "that is the Secret of upstream's tests, which the plan does not create; set it to the one with your clouds.yaml"
CLOUD_CONFIG_SECRET: ""

#@schema/desc "The name of the external network that clusters of the dev-test class use. List the networks with: openstack network list --external"
OPENSTACK_EXTERNAL_NETWORK_NAME: ""

#@schema/desc "The address ranges that may reach the API server's load balancer, as a YAML list in one string, such as '[192.0.2.0/24]'. Include the management cluster's range; when it is empty, any address may connect."
OPENSTACK_API_SERVER_ALLOWED_CIDRS: ""

#@schema/desc "The name of the ORC Image object that the machines boot from; the node image template creates node-image. List the objects with: kubectl get images.openstack.k-orc.cloud"
IMAGE_REF: ""

#@schema/desc "When true, a hyphen and the Kubernetes version are added to IMAGE_REF, as in node-image-v1.34.1."
ADD_IMAGE_VERSION: false

#@schema/desc "When true, the machines boot with Ignition and download Kubernetes as a system extension, which plain Flatcar needs. Set it to false for an image with cloud-init and Kubernetes built in."
INJECT_IGNITION_SYSEXT: false

#@schema/desc "When true, the cluster gets a bastion host with a floating IP, through which you can reach the machines with SSH."
OPENSTACK_BASTION_ENABLED: false

#@schema/desc "The name of the flavor of the bastion host. List the flavors with: openstack flavor list"
OPENSTACK_BASTION_FLAVOR: ""

#@schema/desc "The name of the ORC Image object that the bastion boots from, not the image's name in OpenStack. Set it to bastion-image to use the object that the bastion image template creates."
OPENSTACK_BASTION_IMAGE_NAME: ""

#@schema/desc "The URL of the qcow2 image that the node image template loads into OpenStack. When it is empty, the current stable Flatcar is used."
NODE_IMAGE_URL: ""

#@schema/desc "The URL of the qcow2 image that the bastion image template loads into OpenStack. When it is empty, the Ubuntu 24.04 cloud image is used."
BASTION_IMAGE_URL: ""
