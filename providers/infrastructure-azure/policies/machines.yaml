# What the provider's webhook refuses in a machine.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: azure-machine
spec:
  matchConstraints:
    resourceRules:
    - {apiGroups: [infrastructure.cluster.x-k8s.io], apiVersions: ["*"], operations: [CREATE], resources: [azuremachinetemplates]}
  validations:
  - expression: >-
      object.spec.template.spec.?sshPublicKey.orValue('').matches('^[A-Za-z0-9+/=\\r\\n]*$')
    message: >-
      the provider's webhook takes the SSH key only in base64.
      Fix: give the output of `base64 < KEY.pub`
  - expression: >-
      object.spec.template.spec.?osDisk.?diskSizeGB.optMap(size, size >= 1 && size <= 2048).orValue(true)
    message: >-
      the provider's webhook takes a system disk of 1 to 2048 GB.
      Fix: use a data disk for more
