#@data/values-schema
---
#! The default plan.

#@schema/desc "The name of the cluster. The names of its objects and AWS resources are made from it."
#@schema/examples ("", "demo")
CLUSTER_NAME: ""

#@schema/desc "The Kubernetes version, with its leading v. Except on EKS, the region needs a machine image of exactly this version; list the public ones with: clusterawsadm ami list --region REGION"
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

#@schema/desc "The code of the AWS region that the cluster runs in. List the codes with: aws ec2 describe-regions --query 'Regions[].RegionName'"
#@schema/examples ("", "eu-west-1")
#@schema/validation min_len=1
AWS_REGION: ""

#@schema/desc "The name of an EC2 key pair in the region, for SSH to the machines; an empty value gives them no key. List the names with: aws ec2 describe-key-pairs --region REGION"
#@schema/examples ("", "demo-key")
AWS_SSH_KEY_NAME: ""

#@schema/desc "The EC2 instance type of the control plane machines, with at least 2 vCPUs and 2 GiB of memory. List the types with: aws ec2 describe-instance-type-offerings --region REGION"
#@schema/examples ("", "t3.large")
#@schema/validation min_len=1
AWS_CONTROL_PLANE_MACHINE_TYPE: ""

#@schema/desc "The EC2 instance type of the worker machines. List the types with: aws ec2 describe-instance-type-offerings --region REGION"
#@schema/examples ("", "t3.large")
#@schema/validation min_len=1
AWS_NODE_MACHINE_TYPE: ""

#@schema/desc "The image tag of the AWS cloud controller manager that the plan installs in the cluster. Choose a release with the same minor version as KUBERNETES_VERSION, since the default does not follow it."
#@schema/examples ("", "v1.34.0")
KUBERNETES_AWS_CCM_VERSION: ""

#! The components.

#@schema/desc "The controller's AWS credentials file in base64, which can be empty when an IAM role supplies the credentials. Print it with: clusterawsadm bootstrap credentials encode-as-profile"
#@schema/examples ("", "W2RlZmF1bHRdCmF3c19hY2Nlc3Nfa2V5X2lkID0gRVhBTVBMRQphd3Nfc2VjcmV0X2FjY2Vzc19rZXkgPSBFWEFNUExFCg==")
AWS_B64ENCODED_CREDENTIALS: ""

#@schema/desc "The ARN of an IAM role that the controller takes through its service account, kiam or kube2iam; an empty value means no such role. Print it with: aws iam get-role --role-name NAME --query Role.Arn"
#@schema/examples ("", "arn:aws:iam::123456789012:role/controllers.cluster-api-provider-aws.sigs.k8s.io")
AWS_CONTROLLER_IAM_ROLE: ""

#@schema/desc "Runs the controllers for EKS clusters, which every eks plan needs."
CAPA_EKS: false

#@schema/desc "Lets the controller create IAM roles for each EKS cluster, in place of the shared default roles. The controller's own IAM policy must allow that."
CAPA_EKS_IAM: false

#@schema/desc "Lets an EKS cluster attach further policies to its IAM roles. It needs CAPA_EKS_IAM."
CAPA_EKS_ADD_ROLES: false

#@schema/desc "Turns on EKS Fargate profiles, which the eks-fargate plan needs."
EXP_EKS_FARGATE: false

#@schema/desc "Turns on machine pools, such as Auto Scaling groups and EKS managed node groups. The plans with machinepool in their names need it."
EXP_MACHINE_POOL: false

#@schema/desc "Makes the controller keep an AWSMachine object for each instance of a machine pool."
EXP_MACHINE_POOL_MACHINES: false

#@schema/desc "Lets machines boot from Ignition data, which the flatcar plans need. The kubeadm providers need EXP_KUBEADM_BOOTSTRAP_FORMAT_IGNITION as well."
EXP_BOOTSTRAP_FORMAT_IGNITION: false

#@schema/desc "Runs the controllers for Red Hat OpenShift Service on AWS (ROSA), which the rosa plans need."
EXP_ROSA: false

#@schema/desc "Makes the controller learn of changes in an instance's state from EventBridge. Its IAM policy must allow EventBridge and SQS."
EVENT_BRIDGE_INSTANCE_STATE: false

#@schema/desc "Creates the AWSClusterControllerIdentity named default, through which clusters in every namespace may use the controller's credentials."
AUTO_CONTROLLER_IDENTITY_CREATOR: false

#@schema/desc "Deletes, along with a cluster, the load balancers and security groups that its Services created."
EXTERNAL_RESOURCE_GC: false

#@schema/desc "Makes EXTERNAL_RESOURCE_GC find resources without the Resource Groups Tagging API. Turn it on where that API cannot be reached, as in an air-gapped network."
ALTERNATIVE_GC_STRATEGY: false

#@schema/desc "Lets the controller tag network resources that it did not create, such as the subnets of your own VPC."
TAG_UNMANAGED_NETWORK_RESOURCES: false

#@schema/desc "The key of the node label that marks the management cluster's control plane. The controller prefers to run on nodes that have it."
K8S_CP_LABEL: ""

#@schema/desc "The verbosity of the controller's log. It is quietest at 0, and 4 or more suits debugging."
#@schema/validation min=0
CAPA_LOGLEVEL: 0

#@schema/desc "The address on which the controller serves metrics and diagnostics, as HOST:PORT or :PORT."
CAPA_DIAGNOSTICS_ADDRESS: ""

#@schema/desc "Serves the controller's metrics over plain HTTP, with no authentication. Leave it off in production."
CAPA_INSECURE_DIAGNOSTICS: false

#! The machine pool, Flatcar and EKS plans.

#@schema/desc "The availability zone of the machine pool or the ROSA cluster, which must lie in AWS_REGION. List the zones with: aws ec2 describe-availability-zones --region REGION"
#@schema/examples ("", "eu-west-1a")
#@schema/validation min_len=1
AWS_AVAILABILITY_ZONE: ""

#@schema/desc "The name of the S3 bucket that the controller creates for Ignition data. It must be unique in all of AWS, and the default IAM policy allows only names that start with cluster-api-provider-aws-."
#@schema/examples ("", "cluster-api-provider-aws-demo-ignition")
#@schema/validation min_len=1
AWS_S3_BUCKET_NAME: ""

#@schema/desc "The version of the EKS add-on vpc-cni; set it, since the default is too old for current Kubernetes. List the versions with: aws eks describe-addon-versions --addon-name vpc-cni --kubernetes-version MINOR"
VPC_ADDON_VERSION: ""

#! The plans with a ClusterClass.

#@schema/desc "A name of your choice for the EKS ClusterClass and its templates."
#@schema/examples ("", "demo-class")
#@schema/validation min_len=1
CLUSTER_CLASS_NAME: ""

#@schema/desc "A YAML map, on one line, from file names to the manifests of the network plugin that the plan installs in the cluster. Write {} to install none."
#@schema/examples ("", "{}")
CNI_RESOURCES: ""

#@schema/desc "The ARN of the IAM role that the controller assumes first, on its way to the nested role. Print it with: aws iam get-role --role-name NAME --query Role.Arn"
#@schema/examples ("", "arn:aws:iam::123456789012:role/demo-jump")
#@schema/validation min_len=1
MULTI_TENANCY_JUMP_ROLE_ARN: ""

#@schema/desc "A name of your choice for the jump role's AWSClusterRoleIdentity and session. The cluster's name is added to its end."
#@schema/examples ("", "jump")
#@schema/validation min_len=1
MULTI_TENANCY_JUMP_IDENTITY_NAME: ""

#@schema/desc "The ARN of the IAM role that creates the cluster's resources, which must trust the jump role. Print it with: aws iam get-role --role-name NAME --query Role.Arn"
#@schema/examples ("", "arn:aws:iam::123456789012:role/demo-nested")
#@schema/validation min_len=1
MULTI_TENANCY_NESTED_ROLE_ARN: ""

#@schema/desc "A name of your choice for the nested role's AWSClusterRoleIdentity and session. The cluster's name is added to its end."
#@schema/examples ("", "nested")
#@schema/validation min_len=1
MULTI_TENANCY_NESTED_IDENTITY_NAME: ""

#! The ROSA plans.

#@schema/desc "The OpenShift version, with no leading v. List the versions with: rosa list versions --hosted-cp"
#@schema/examples ("", "4.19.0")
#@schema/validation min_len=1
OPENSHIFT_VERSION: ""

#@schema/desc "The 12-digit ID of the AWS account that holds the ROSA roles, in quotes. Print it with: aws sts get-caller-identity --query Account"
#@schema/examples ("", "123456789012")
AWS_ACCOUNT_ID: ""

#@schema/desc "The prefix of the account roles' names; the rosa-role-config plan creates the roles, and takes at most 4 characters. List existing roles with: rosa list account-roles"
#@schema/examples ("", "demo")
#@schema/validation min_len=1
ACCOUNT_ROLES_PREFIX: ""

#@schema/desc "The prefix of the operator roles' names; the rosa-role-config plan creates the roles, and takes at most 4 characters. List existing prefixes with: rosa list operator-roles"
#@schema/examples ("", "demo")
#@schema/validation min_len=1
OPERATOR_ROLES_PREFIX: ""

#@schema/desc "The ID of the OpenID Connect configuration that the operator roles trust. List the IDs with: rosa list oidc-config"
#@schema/examples ("", "0123456789abcdefghij0123456789ab")
OIDC_CONFIG_ID: ""

#@schema/desc "The ID of a public subnet in AWS_AVAILABILITY_ZONE, for the cluster's load balancers. List the IDs with: aws ec2 describe-subnets --region REGION"
#@schema/examples ("", "subnet-0123456789abcdef0")
PUBLIC_SUBNET_ID: ""

#@schema/desc "The ID of a private subnet in the same VPC and zone as the public one, for the workers. List the IDs with: aws ec2 describe-subnets --region REGION"
#@schema/examples ("", "subnet-0123456789abcdef1")
#@schema/validation min_len=1
PRIVATE_SUBNET_ID: ""

#! The ROSA network, rosa-network.yaml.

#@schema/desc "A name of your choice for the ROSANetwork and for the CloudFormation stack that builds its VPC."
#@schema/examples ("", "demo-network")
#@schema/validation min_len=1
ROSA_NETWORK_NAME: ""

#@schema/desc "The IPv4 address range of the ROSA network's VPC, in CIDR notation."
#@schema/examples ("", "10.0.0.0/16")
#@schema/validation min_len=1
CIDR_BLOCK: ""

#@schema/desc "The number of availability zones that the ROSA network spans, from 1 to 4 and no more than the region has."
#@schema/examples ("", 3)
#@schema/validation min=1
AVAILABILITY_ZONE_COUNT: 0

#! The machine image, on any plan. Without one, the provider looks a public one up by the version.

#@schema/desc "The AMI of the machines that kubeadm sets up. It must hold KUBERNETES_VERSION, and be in the region."
#@schema/examples ("", "ami-0123456789abcdef0")
#@schema/validation ("an ID such as ami-0123456789abcdef0", lambda v: v == "" or v.startswith("ami-") and v[4:].isalnum())
#@lcm/optional
AWS_AMI_ID: ""

#@schema/desc "The AMI of the machines of an EKS cluster, other than those of a managed pool without a launch template."
#@schema/examples ("", "ami-0123456789abcdef0")
#@schema/validation ("an ID such as ami-0123456789abcdef0", lambda v: v == "" or v.startswith("ami-") and v[4:].isalnum())
#@lcm/optional
AWS_EKS_AMI_ID: ""
