# What the provider's webhook and Azure refuse in a cluster's name and place.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: azure-cluster
spec:
  matchConstraints:
    resourceRules:
    - {apiGroups: [infrastructure.cluster.x-k8s.io], apiVersions: ["*"], operations: [CREATE], resources: [azureclusters]}
  validations:
  - expression: >-
      object.metadata.name.matches('^[a-z0-9][a-z0-9-]{0,42}[a-z0-9]$')
    message: >-
      metadata.name: the provider's webhook takes only names of 2 to 44 letters, digits and dashes.
      Fix: choose a shorter name, without dots
  - expression: >-
      !object.metadata.name.matches('^[0-9]') || !object.spec.?controlPlaneEnabled.orValue(true) ||
      object.spec.?networkSpec.?apiServerLB.?type.orValue('') == 'Internal' ||
      object.spec.?networkSpec.?apiServerLB.?frontendIPs.hasValue()
    message: >-
      metadata.name: Azure would refuse the API server's DNS name, which must start with a letter.
      Fix: start the cluster's name with a letter
  - expression: >-
      object.spec.?location.orValue('') != ''
    message: >-
      spec.location: Azure can create nothing without a location.
      Fix: give one, such as westeurope
  - expression: >-
      object.spec.?resourceGroup.orValue('').matches('^[-\\w.()]{0,90}$')
    message: >-
      spec.resourceGroup: the provider's webhook or Azure would refuse this name.
      Fix: use at most 90 letters, digits, dashes, underscores, dots and parentheses
