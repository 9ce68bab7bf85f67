apiVersion: lcm/v1
kind: Provider
metadata:
  name: infrastructure-aws
spec:
  version: v2.11.1
  description: Amazon Web Services
  base:
    source: https://github.com/kubernetes-sigs/cluster-api-provider-aws/releases/tag/v2.11.1
  activatedBy: [AWS_AMI_ID, AWS_EKS_AMI_ID]
  # A launch template holds a pool's bootstrap data as it is. That of single machines goes through the secrets manager.
  kinds:
    AWSMachinePool:
      cloudConfig: {maxBytes: 16384}
    AWSManagedMachinePool:
      cloudConfig: {maxBytes: 16384}
