# What keeps the provider from reaching vCenter.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: vsphere-cluster
spec:
  matchConstraints:
    resourceRules:
    - {apiGroups: [infrastructure.cluster.x-k8s.io], apiVersions: ["*"], operations: [CREATE], resources: [vsphereclusters]}
  validations:
  - expression: >-
      object.spec.?thumbprint.orValue('').matches('^(([0-9A-Fa-f]{2}:){19}(([0-9A-Fa-f]{2}:){12})?[0-9A-Fa-f]{2})?$')
    message: >-
      no certificate of vCenter could match this thumbprint.
      Fix: give the SHA-1 or SHA-256 fingerprint alone, as pairs of digits with colons between
