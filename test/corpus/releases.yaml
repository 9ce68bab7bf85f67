# The releases from which `make corpus` builds the corpus, in the order of expected.tsv.
#
# files:      patterns for the release's files that belong to the provider; each must match one or more.
# sharedCRDs: the API server has this provider's CRDs when it judges the templates of any other.
# folder:     prerequisites for what is no provider, and stacks for the providers that only the plans in plans/ use.
#
# A provider with templates needs values/NAME.yaml.

- name: addon-helm
  version: v0.6.4
  url: https://github.com/kubernetes-sigs/cluster-api-addon-provider-helm/releases/tag/v0.6.4
  files: [metadata.yaml, addon-components.yaml]
  sharedCRDs: true

- name: bootstrap-kubeadm
  version: v1.13.5
  url: https://github.com/kubernetes-sigs/cluster-api/releases/tag/v1.13.5
  files: [metadata.yaml, bootstrap-components.yaml]

- name: bootstrap-kubeadm
  version: v1.14.0
  url: https://github.com/kubernetes-sigs/cluster-api/releases/tag/v1.14.0
  files: [metadata.yaml, bootstrap-components.yaml]
  sharedCRDs: true

- name: bootstrap-rke2
  version: v0.25.0
  url: https://github.com/rancher/cluster-api-provider-rke2/releases/tag/v0.25.0
  files: [metadata.yaml, bootstrap-components.yaml]
  sharedCRDs: true

- name: cert-manager
  version: v1.18.0
  url: https://github.com/cert-manager/cert-manager/releases/tag/v1.18.0
  files: [cert-manager.yaml]

- name: cluster-api
  version: v1.13.5
  url: https://github.com/kubernetes-sigs/cluster-api/releases/tag/v1.13.5
  files: [metadata.yaml, core-components.yaml]

- name: cluster-api
  version: v1.14.0
  url: https://github.com/kubernetes-sigs/cluster-api/releases/tag/v1.14.0
  files: [metadata.yaml, core-components.yaml]
  sharedCRDs: true

- name: control-plane-kubeadm
  version: v1.13.5
  url: https://github.com/kubernetes-sigs/cluster-api/releases/tag/v1.13.5
  files: [metadata.yaml, control-plane-components.yaml]

- name: control-plane-kubeadm
  version: v1.14.0
  url: https://github.com/kubernetes-sigs/cluster-api/releases/tag/v1.14.0
  files: [metadata.yaml, control-plane-components.yaml]
  sharedCRDs: true

- name: control-plane-rke2
  version: v0.25.0
  url: https://github.com/rancher/cluster-api-provider-rke2/releases/tag/v0.25.0
  files: [metadata.yaml, control-plane-components.yaml]
  sharedCRDs: true

- name: infrastructure-aws
  version: v2.11.1
  url: https://github.com/kubernetes-sigs/cluster-api-provider-aws/releases/tag/v2.11.1
  files: [metadata.yaml, infrastructure-components.yaml, cluster-template*.yaml, rosa-network.yaml]

- name: infrastructure-azure
  version: v1.26.0
  url: https://github.com/kubernetes-sigs/cluster-api-provider-azure/releases/tag/v1.26.0
  files: [metadata.yaml, infrastructure-components.yaml, cluster-template*.yaml]

- name: infrastructure-docker
  version: v1.13.5
  url: https://github.com/kubernetes-sigs/cluster-api/releases/tag/v1.13.5
  files: [metadata.yaml, infrastructure-components-development.yaml, cluster-template*.yaml, clusterclass-*.yaml]

- name: infrastructure-docker
  version: v1.14.0
  url: https://github.com/kubernetes-sigs/cluster-api/releases/tag/v1.14.0
  files: [metadata.yaml, infrastructure-components-development.yaml, cluster-template*.yaml, clusterclass-*.yaml]

- name: infrastructure-gcp
  version: v1.11.2
  url: https://github.com/kubernetes-sigs/cluster-api-provider-gcp/releases/tag/v1.11.2
  files: [metadata.yaml, infrastructure-components.yaml, cluster-template*.yaml]

- name: infrastructure-gcp
  version: v1.12.0
  url: https://github.com/kubernetes-sigs/cluster-api-provider-gcp/releases/tag/v1.12.0
  files: [metadata.yaml, infrastructure-components.yaml, cluster-template*.yaml]

- name: infrastructure-hetzner
  version: v1.1.8
  url: https://github.com/syself/cluster-api-provider-hetzner/releases/tag/v1.1.8
  files: [metadata.yaml, infrastructure-components.yaml, cluster-template*.yaml, cluster-class*.yaml]

- name: infrastructure-openstack
  version: v0.14.7
  url: https://github.com/kubernetes-sigs/cluster-api-provider-openstack/releases/tag/v0.14.7
  files: [metadata.yaml, infrastructure-components.yaml, cluster-template*.yaml, clusterclass-*.yaml, image-template-*.yaml]

- name: infrastructure-vcd
  version: v1.3.2
  url: https://github.com/vmware/cluster-api-provider-cloud-director/releases/tag/v1.3.2
  files: [metadata.yaml, infrastructure-components.yaml, cluster-template*.yaml, cluster-class-template.yaml]

- name: infrastructure-vsphere
  version: v1.16.1
  url: https://github.com/kubernetes-sigs/cluster-api-provider-vsphere/releases/tag/v1.16.1
  files: [metadata.yaml, infrastructure-components*.yaml, cluster-template*.yaml, clusterclass-*.yaml]

- name: ipam-in-cluster
  version: v1.0.3
  url: https://github.com/kubernetes-sigs/cluster-api-ipam-provider-in-cluster/releases/tag/v1.0.3
  files: [metadata.yaml, ipam-components.yaml]
  sharedCRDs: true

- name: cert-manager
  version: v1.21.1
  url: https://github.com/cert-manager/cert-manager/releases/tag/v1.21.1
  files: [cert-manager.yaml]
  folder: prerequisites

- name: orc
  version: v2.4.0
  url: https://github.com/k-orc/openstack-resource-controller/releases/tag/v2.4.0
  files: [install.yaml]
  folder: prerequisites

- name: bootstrap-k3s
  version: v0.3.1
  url: https://github.com/k3s-io/cluster-api-k3s/releases/tag/v0.3.1
  files: [metadata.yaml, bootstrap-components.yaml]
  folder: stacks

- name: control-plane-k3s
  version: v0.3.1
  url: https://github.com/k3s-io/cluster-api-k3s/releases/tag/v0.3.1
  files: [metadata.yaml, control-plane-components.yaml]
  folder: stacks

- name: bootstrap-talos
  version: v0.6.12
  url: https://github.com/siderolabs/cluster-api-bootstrap-provider-talos/releases/tag/v0.6.12
  files: [metadata.yaml, bootstrap-components.yaml]
  folder: stacks

- name: control-plane-talos
  version: v0.5.12
  url: https://github.com/siderolabs/cluster-api-control-plane-provider-talos/releases/tag/v0.5.12
  files: [metadata.yaml, control-plane-components.yaml]
  folder: stacks
