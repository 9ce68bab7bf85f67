#@data/values-schema
---
#! The default plan.

#@schema/desc "The name of the cluster. The names of its objects and Azure resources are made from it, so start it with a letter and use at most 44 lowercase letters, digits and dashes."
#@schema/examples ("", "demo")
CLUSTER_NAME: ""

#@schema/desc "The Kubernetes version, with its leading v. Most plans need an image of exactly this version in the provider's community gallery; for AKS, list the versions with: az aks get-versions --location LOCATION"
#@schema/examples ("", "v1.34.1")
KUBERNETES_VERSION: ""

#@schema/desc "The number of control plane machines. Use an odd number, since each runs etcd: 1 for a trial, or 3 to survive the loss of one."
#@schema/examples ("", 3)
#@schema/validation min=0
CONTROL_PLANE_MACHINE_COUNT: 0

#@schema/desc "The number of worker machines in each of the plan's worker groups."
#@schema/examples ("", 2)
#@schema/validation min=0
WORKER_MACHINE_COUNT: 0

#@schema/desc "The ID of the subscription that holds the cluster's resources. Print it with: az account show --query id -o tsv"
#@schema/examples ("", "00000000-0000-4000-8000-000000000001")
AZURE_SUBSCRIPTION_ID: ""

#@schema/desc "The ID of the Microsoft Entra tenant that the controller's identity belongs to. Print it with: az account show --query tenantId -o tsv"
#@schema/examples ("", "00000000-0000-4000-8000-000000000002")
AZURE_TENANT_ID: ""

#@schema/desc "The name of the Azure region that the cluster runs in. List the names with: az account list-locations --query '[].name' -o tsv"
#@schema/examples ("", "westeurope")
#@schema/validation min_len=1
AZURE_LOCATION: ""

#@schema/desc "The VM size of the control plane machines, with at least 2 vCPUs and 2 GiB of memory. List the sizes with: az vm list-skus --location LOCATION --resource-type virtualMachines -o table"
#@schema/examples ("", "Standard_D2s_v3")
#@schema/validation min_len=1
AZURE_CONTROL_PLANE_MACHINE_TYPE: ""

#@schema/desc "The VM size of the workers, with at least 2 vCPUs and 2 GiB of memory, and a GPU for the nvidia-gpu plan. List the sizes with: az vm list-skus --location LOCATION --resource-type virtualMachines -o table"
#@schema/examples ("", "Standard_D2s_v3")
#@schema/validation min_len=1
AZURE_NODE_MACHINE_TYPE: ""

#@schema/desc "A name of your choice for the AzureClusterIdentity that the plan creates. That object tells the controller how to sign in to Azure."
#@schema/examples ("", "cluster-identity")
#@schema/validation min_len=1
CLUSTER_IDENTITY_NAME: ""

#@schema/desc "How the controller signs in: WorkloadIdentity uses a federated credential, and UserAssignedMSI an identity on the management cluster's VMs. The other types need a secret or a file, which the plans do not refer to."
#@schema/validation one_of=["", "WorkloadIdentity", "UserAssignedMSI", "ServicePrincipal", "ServicePrincipalCertificate", "ManualServicePrincipal", "UserAssignedIdentityCredential"]
CLUSTER_IDENTITY_TYPE: ""

#@schema/desc "The client ID of the managed identity or application that the controller signs in as, which needs the Contributor role on the subscription. Print it with: az identity show -g GROUP -n NAME --query clientId -o tsv"
#@schema/examples ("", "00000000-0000-4000-8000-000000000003")
AZURE_CLIENT_ID_USER_ASSIGNED_IDENTITY: ""

#@schema/desc "The existing resource group that holds the managed identity USER_IDENTITY; set it, since the default, capz-ci, is that of upstream's tests. Find it with: az identity list -o table"
#@schema/examples ("", "demo-identities")
#@lcm/default-warning "that is a resource group of upstream's tests, so Azure cannot create the machines; set it to the group of your managed identity"
CI_RG: ""

#@schema/desc "The name of an existing managed identity in CI_RG, which the cloud controller manager uses from the machines and which needs the Contributor role on the cluster's resources. Find it with: az identity list -o table"
#@schema/examples ("", "cloud-provider-user-identity")
#@lcm/default-warning "that is the identity of upstream's tests; set it to the name of your managed identity"
USER_IDENTITY: ""

#@schema/desc "The resource group of the cluster's resources, which the controller creates if it is missing. An empty value means the cluster's name."
AZURE_RESOURCE_GROUP: ""

#@schema/desc "The name of the cluster's virtual network, which the controller creates if it is missing. An empty value means the cluster's name followed by -vnet."
AZURE_VNET_NAME: ""

#@schema/desc "An OpenSSH public key for the machines, in base64; with an empty value the provider makes a key and discards its private half. Print it with: base64 < ~/.ssh/id_rsa.pub | tr -d '\\n'"
AZURE_SSH_PUBLIC_KEY_B64: ""

#@schema/desc "The issuer URL in the new cluster's service account tokens; an empty value means kubeadm's own, which Azure cannot reach. For workload identity in that cluster, give the public URL under which you publish its OpenID discovery document."
SERVICE_ACCOUNT_ISSUER: ""

#! The components.

#@schema/desc "The subscription ID, in base64, for clusters that name none; it can stay empty when they set AZURE_SUBSCRIPTION_ID. Print it with: az account show --query id -o tsv | tr -d '\\n' | base64"
AZURE_SUBSCRIPTION_ID_B64: ""

#@schema/desc "The URL at which Azure Service Operator signs in; an empty value means the public cloud's. For another cloud, print it with: az cloud show --query endpoints.activeDirectory"
AZURE_AUTHORITY_HOST: ""

#@schema/desc "The URL of the Resource Manager that Azure Service Operator calls; an empty value means the public cloud's. For another cloud, print it with: az cloud show --query endpoints.resourceManager"
AZURE_RESOURCE_MANAGER_ENDPOINT: ""

#@schema/desc "The audience of Azure Service Operator's tokens for Resource Manager; an empty value means the public cloud's. For another cloud, print it with: az cloud show --query endpoints.activeDirectoryResourceId"
AZURE_RESOURCE_MANAGER_AUDIENCE: ""

#@schema/desc "How often Azure Service Operator checks unchanged resources against Azure, as a duration such as 30m or 2h. An empty value leaves the operator's own default."
AZURE_SYNC_PERIOD: ""

#@schema/desc "Turns on machine pools, which the machinepool and aks plans need for their scale sets and node pools."
EXP_MACHINE_POOL: false

#@schema/desc "Turns on the AzureASOManaged kinds, which the aks-aso plans need."
EXP_ASO_API: false

#@schema/desc "Reports what Azure Resource Health says of an AKS cluster as a condition of its control plane."
EXP_AKS_RESOURCE_HEALTH: false

#@schema/desc "Allows clusters in an Azure edge zone, which the edgezone plan needs."
EXP_EDGEZONE: false

#@schema/desc "Gives the API server an internal load balancer beside the public one, which the apiserver-ilb plans need."
EXP_APISERVER_ILB: false

#@schema/desc "Stops the controller from replacing a machine pool's instances when the scale set's model changes. They keep the old model until the pool is scaled."
EXP_SKIP_MACHINE_POOL_MODEL_RECONCILIATION: false

#@schema/desc "The address on which the controller serves metrics and diagnostics, as HOST:PORT or :PORT."
CAPZ_DIAGNOSTICS_ADDRESS: ""

#@schema/desc "Serves the controller's metrics over plain HTTP, with no authentication. Leave it off in production."
CAPZ_INSECURE_DIAGNOSTICS: false

#! The plans with a ClusterClass, and the aks-aso plans.

#@schema/desc "The name of the ClusterClass that a clusterclass plan creates and that its topology plan refers to. Give both plans the same value."
#@schema/examples ("", "demo-class")
#@schema/validation min_len=1
CLUSTER_CLASS_NAME: ""

#@schema/desc "The name of a Secret that you create in the cluster's namespace for Azure Service Operator. It holds AZURE_SUBSCRIPTION_ID, AZURE_TENANT_ID, AZURE_CLIENT_ID and, without workload identity, AZURE_CLIENT_SECRET."
#@schema/examples ("", "aso-credentials")
ASO_CREDENTIAL_SECRET_NAME: ""

#! The aad plan.

#@schema/desc "The client ID of the Microsoft Entra application whose tokens the API server accepts from users. Print it with: az ad app list --display-name NAME --query '[].appId' -o tsv"
#@schema/examples ("", "00000000-0000-4000-8000-000000000004")
AZURE_SERVER_APP_ID: ""

#! The apiserver-ilb plans.

#@schema/desc "Lowercase letters and digits of your choice that follow the cluster's name in the API server's public DNS label. The whole label must be unique in the region."
#@schema/examples ("", "a1b2c3")
#@schema/validation min_len=1
APISERVER_LB_DNS_SUFFIX: ""

#@schema/desc "The address of the API server's internal load balancer. It must be free and in the control plane subnet, which is 30.0.0.0/16 in the apiserver-ilb plan and 40.0.0.0/16 in windows-apiserver-ilb."
AZURE_INTERNAL_LB_PRIVATE_IP: ""

#! The edgezone plan.

#@schema/desc "The kind of the extended location. The only kind is EdgeZone."
#@schema/examples ("", "EdgeZone")
#@schema/validation one_of=["EdgeZone"]
AZURE_EXTENDEDLOCATION_TYPE: ""

#@schema/desc "The name of the edge zone, which must belong to AZURE_LOCATION. List the zones with: az edge-zones extended-zone list"
#@schema/examples ("", "losangeles")
#@schema/validation min_len=1
AZURE_EXTENDEDLOCATION_NAME: ""

#! The flatcar plans.

#@schema/desc "The Flatcar release of the machine image, from Flatcar's community gallery in the flatcar plan and from the Marketplace in flatcar-sysext. List the latter with: az vm image list --publisher kinvolk --sku stable-gen2 --all"
#@schema/examples ("", "4152.2.3")
#@schema/validation min_len=1
FLATCAR_VERSION: ""

#@schema/desc "Keeps Flatcar from updating itself on the machines of the flatcar-sysext plan."
FLATCAR_DISABLE_AUTO_UPDATE: false

#! The Windows plans.

#@schema/desc "An OpenSSH public key for the Windows machines, as plain text and not base64; an empty value gives them no key. Print it with: cat ~/.ssh/id_rsa.pub"
#@lcm/optional
AZURE_SSH_PUBLIC_KEY: ""

#@schema/desc "The Windows Server edition of the machinepool-windows plan's image, such as windows-2025. An empty value means windows-2022."
WINDOWS_SERVER_VERSION: ""

#! The machine image, on any plan. Without one, the provider takes a public one for the version.

#@schema/desc "The resource ID of the image of the Linux machines, such as a version in a compute gallery. It must hold KUBERNETES_VERSION."
#@schema/examples ("", "/subscriptions/SUBSCRIPTION/resourceGroups/GROUP/providers/Microsoft.Compute/galleries/GALLERY/images/IMAGE/versions/1.34.1")
#@schema/validation ("a resource ID, which starts with a slash", lambda v: v == "" or v.startswith("/"))
#@lcm/optional
AZURE_IMAGE_ID: ""
