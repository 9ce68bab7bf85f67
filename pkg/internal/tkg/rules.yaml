# What the Tanzu CLI knew of each cloud, and of the keys of config_default.yaml.

# Keys that take text, even where it looks like a number or a boolean. So do secrets.
text: (NAME|NAMESPACE|PLAN|FOLDER|DATACENTER|DATASTORE|NETWORK|RESOURCE_POOL|TEMPLATE|_ID|_MOID|_AZ|_AZ_\d)$
# Keys that take a list or map written as text.
structured: [AVI_LABELS, AVI_INGRESS_NODE_NETWORK_LIST, TKR_DATA]

choices:
  CNI: [antrea, calico, none]
# Keys that components files require, and the Tanzu CLI left empty.
optional: [TKG_HTTP_PROXY, TKG_HTTPS_PROXY, TKG_NO_PROXY]

# The starts of the keys that --list-variables leaves out: those of management clusters, of add-ons, and of the CLI itself.
unlisted: [
  OIDC_IDENTITY_, LDAP_, IDENTITY_MANAGEMENT_, SUPERVISOR_ISSUER_, CERT_DURATION, CERT_RENEW_, AVI_MANAGEMENT_, ENABLE_CEIP_, DEPLOY_TKG_,
  ENABLE_TKGS_, TKR_DISCOVER_, FILTER_BY_ADDON_, REMOVE_CRS_, DISABLE_CRS_, ANTREA_, FEATURE_FLAG_, BUILD_EDITION, TKG_DEFAULT_BOM,
  TKG_CLUSTER_ROLE, TKG_VERSION, PROVIDER_TYPE, TKR_DATA, CORE_DNS_IP,
]

fixed: {TKG_CLUSTER_ROLE: workload, BUILD_EDITION: tkg, CNI: antrea}

# By TKG_IP_FAMILY.
networks:
  ipv4: {CLUSTER_CIDR: 100.96.0.0/11, SERVICE_CIDR: 100.64.0.0/13}
  ipv6: {CLUSTER_CIDR: "fd00:100:96::/48", SERVICE_CIDR: "fd00:100:64::/108"}
  ipv4,ipv6: {CLUSTER_CIDR: "100.96.0.0/11,fd00:100:96::/48", SERVICE_CIDR: "100.64.0.0/13,fd00:100:64::/108"}
  ipv6,ipv4: {CLUSTER_CIDR: "fd00:100:96::/48,100.96.0.0/11", SERVICE_CIDR: "fd00:100:64::/108,100.64.0.0/13"}

# The OS of the machines, where a TKr has several and the user names none.
os: {name: ubuntu, version: "20.04", arch: amd64}

# Validation errors in Tanzu's own plans that count as warnings, by the start of the field and a part of the message.
excuses:
  - field: spec.patches
    message: its topology fails
    why: Tanzu's own webhook sets TKR_DATA and other variables on the management cluster
  - field: spec.topology.variables
    message: not specified in the variable schema
    why: Tanzu's own classes leave these out, and lcm checks by the rules of a newer Cluster API
  - field: spec.networkSpec.subnets
    message: duplicate value map[name:]
    why: the plan leaves the names to the provider's webhook; set AZURE_CONTROL_PLANE_SUBNET_NAME and AZURE_NODE_SUBNET_NAME for server-side apply
  - field: spec.template.spec.networkSpec
    message: unknown field
    why: Tanzu's own class has cidrBlock, which the Tanzu CLI let the server drop; remove it with an overlay before you apply

# The Tanzu CLI's checks that need no server. check.go describes the fields.
checks:
  - keys: [CLUSTER_CIDR, SERVICE_CIDR]
    holds: ranges
    message: must have one range for each family in TKG_IP_FAMILY, in its order; the default family is ipv4
  - keys: [CONTROL_PLANE_NODE_NAMESERVERS, WORKER_NODE_NAMESERVERS]
    holds: addresses
    message: must be IP addresses of the families in TKG_IP_FAMILY, with commas between
  - keys: [TKG_HTTP_PROXY, TKG_HTTPS_PROXY]
    holds: url
    warning: true
    message: has an address that is not of the families in TKG_IP_FAMILY, so the nodes may not reach it
  - keys: [TKG_NO_PROXY]
    matches: ^[^*]*$
    warning: true
    message: has a *, which many programs on the nodes do not match; write .example.com for a domain
  - keys: [SUPERVISOR_ISSUER_URL]
    when: {IDENTITY_MANAGEMENT_TYPE: "(?i)^(oidc|ldap)$", TKG_CLUSTER_ROLE: "^(workload)?$"}
    required: true
    warning: true
    message: is empty, so nobody could log in; take it and SUPERVISOR_ISSUER_CA_BUNDLE_DATA_B64 from the management cluster's pinniped-info
  - keys: [CLUSTER_NAME]
    matches: ^.{2,63}$
    warning: true
    message: should have 2 to 63 characters, as the Tanzu CLI demands
  - keys: [CLUSTER_NAME]
    cloud: azure
    matches: ^[a-z].{1,43}$
    message: must start with a letter and have at most 44 characters on Azure
  - keys: [CLUSTER_NAME]
    cloud: vsphere
    matches: ^[^.]*$
    message: must have no dot on vSphere, where all machines would get its first part as their host name
  - keys: [AZURE_SSH_PUBLIC_KEY_B64]
    cloud: azure
    matches: ^[A-Za-z0-9+/=\s]*$
    message: must be in base64
  - keys: [AWS_NODE_AZ, AWS_NODE_AZ_1, AWS_NODE_AZ_2]
    prefixKey: AWS_REGION
    warning: true
    message: is not a zone of AWS_REGION, so no machine could start there
  - keys: [VSPHERE_CONTROL_PLANE_ENDPOINT]
    cloud: vsphere
    when: {AVI_CONTROL_PLANE_HA_PROVIDER: "(?i)^(false)?$"}
    required: true
    warning: true
    message: is empty, so the API server would have no address; set it, or AVI_CONTROL_PLANE_HA_PROVIDER
  - {keys: [VSPHERE_CONTROL_PLANE_NUM_CPUS, VSPHERE_WORKER_NUM_CPUS], atLeast: 2, warning: true, message: is below Tanzu's least of 2}
  - {keys: [VSPHERE_CONTROL_PLANE_MEM_MIB, VSPHERE_WORKER_MEM_MIB], atLeast: 4096, warning: true, message: is below Tanzu's least of 4096}
  - {keys: [VSPHERE_CONTROL_PLANE_DISK_GIB, VSPHERE_WORKER_DISK_GIB], atLeast: 20, warning: true, message: is below Tanzu's least of 20}

clouds:
  vsphere:
    prefixes: [NSXT_, AVI_, KUBEVIP_, VIP_, NODE_IPAM_, USE_TOPOLOGY_CATEGORIES, IS_WINDOWS_]
    asks:
      VSPHERE_TEMPLATE: the path of the TKr's VM template, which only vCenter knows
      VSPHERE_TEMPLATE_MOID: that template's ID, such as vm-42, which only vCenter knows
      VSPHERE_VERSION: the version of vCenter, such as 7.0.3
    sizes:
      small: ["2", "4096", "20"]
      medium: ["2", "8192", "40"]
      large: ["4", "16384", "40"]
      extra-large: ["8", "32768", "80"]
    controlPlane: [VSPHERE_CONTROL_PLANE_NUM_CPUS, VSPHERE_CONTROL_PLANE_MEM_MIB, VSPHERE_CONTROL_PLANE_DISK_GIB]
    workers: [VSPHERE_WORKER_NUM_CPUS, VSPHERE_WORKER_MEM_MIB, VSPHERE_WORKER_DISK_GIB]
    allMachines: [VSPHERE_NUM_CPUS, VSPHERE_MEM_MIB, VSPHERE_DISK_GIB]
    machineImage: {list: ova}
  aws:
    prefixes: [BASTION_HOST_, CONTROL_PLANE_MACHINE_TYPE, NODE_MACHINE_TYPE, DISABLE_TMC_]
    controlPlane: [CONTROL_PLANE_MACHINE_TYPE]
    workers: [NODE_MACHINE_TYPE]
    machineImage:
      list: ami
      by: AWS_REGION
      fields: {AWS_AMI_ID: id}
    hints:
      AWS_NODE_AZ: these plans fill it only with AWS_VPC_ID and AWS_PRIVATE_SUBNET_ID
  azure:
    controlPlane: [AZURE_CONTROL_PLANE_MACHINE_TYPE]
    workers: [AZURE_NODE_MACHINE_TYPE]
    machineImage:
      list: azure
      fields:
        AZURE_IMAGE_ID: id
        AZURE_IMAGE_RESOURCE_GROUP: resourceGroup
        AZURE_IMAGE_NAME: name
        AZURE_IMAGE_SUBSCRIPTION_ID: subscriptionID
        AZURE_IMAGE_GALLERY: gallery
        AZURE_IMAGE_VERSION: version
        AZURE_IMAGE_PUBLISHER: publisher
        AZURE_IMAGE_OFFER: offer
        AZURE_IMAGE_SKU: sku
        AZURE_IMAGE_THIRD_PARTY: thirdPartyImage
  oci: {}
  tkg-service-vsphere:
    prefixes: [CONTROL_PLANE_STORAGE_, CONTROL_PLANE_VM_, DEFAULT_STORAGE_, STORAGE_CLASSES, WORKER_STORAGE_, WORKER_VM_, NODE_POOL_0_]
  docker:
    onePool: true
    containerImages:
      DOCKER_MACHINE_TEMPLATE_IMAGE: {component: kubernetes-sigs_kind, image: kindNodeImage}
