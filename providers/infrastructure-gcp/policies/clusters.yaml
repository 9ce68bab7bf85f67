# What Google Cloud refuses in a cluster.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: gcp-cluster
spec:
  matchConstraints:
    resourceRules:
    - {apiGroups: [infrastructure.cluster.x-k8s.io], apiVersions: ["*"], operations: [CREATE], resources: [gcpclusters]}
  validations:
  - expression: >-
      object.spec.?region.orValue('').matches('^[a-z]+(-[a-z]+)+[0-9]+$')
    message: >-
      Google Cloud has no region of such a name.
      Fix: give one such as europe-west4, and no zone's letter
  - expression: >-
      object.metadata.name.matches('^[a-z][-a-z0-9]*$')
    message: >-
      Google Cloud would refuse the cluster's resources, whose names must start with a letter and hold no dot.
      Fix: choose such a name for the cluster
