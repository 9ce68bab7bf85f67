# What the provider's webhook and Azure refuse in the names of AKS clusters and their pools.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: azure-aks-cluster
spec:
  matchConstraints:
    resourceRules:
    - {apiGroups: [infrastructure.cluster.x-k8s.io], apiVersions: ["*"], operations: [CREATE], resources: [azuremanagedcontrolplanes]}
  validations:
  - expression: >-
      object.spec.?dnsPrefix.orValue(object.metadata.name).matches('^[a-zA-Z0-9][a-zA-Z0-9-]{0,52}[a-zA-Z0-9]$')
    message: >-
      metadata.name: the DNS prefix, which is the name unless spec.dnsPrefix is set, must be 2 to 54 letters, digits and dashes.
      Fix: choose a name without dots, or set spec.dnsPrefix
  - expression: >-
      !object.metadata.name.matches('microsoft|windows')
    message: >-
      the provider's webhook refuses a name that holds microsoft or windows.
      Fix: choose another name
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: azure-aks-pool
spec:
  matchConstraints:
    resourceRules:
    - {apiGroups: [infrastructure.cluster.x-k8s.io], apiVersions: ["*"], operations: [CREATE], resources: [azuremanagedmachinepools]}
  validations:
  - expression: >-
      object.spec.?name.orValue(object.metadata.name).matches(
        object.spec.?osType.orValue('') == 'Windows' ? '^[a-z][a-z0-9]{0,5}$' : '^[a-z][a-z0-9]{0,11}$')
    message: >-
      a pool's name must be a letter and at most 11 more letters and digits, or 5 more for Windows.
      Fix: set spec.name, such as pool0
