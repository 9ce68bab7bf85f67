apiVersion: lcm/v1
kind: Provider
metadata:
  name: infrastructure-azure
spec:
  version: v1.26.0
  description: Microsoft Azure
  base:
    source: https://github.com/kubernetes-sigs/cluster-api-provider-azure/releases/tag/v1.26.0
  activatedBy: [AZURE_IMAGE_ID]
  kinds:
    AzureMachineTemplate:
      generatedFields: [spec.template.spec.sshPublicKey]
      derivedSecrets: [-azure-json]
      cloudConfig: {maxBytes: 65535}
    AzureMachinePool:
      generatedFields: [spec.template.sshPublicKey]
      cloudConfig: {maxBytes: 65535}
    AzureManagedControlPlane:
      generatedFields: [spec.sshPublicKey]
