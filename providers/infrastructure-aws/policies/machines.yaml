# What the provider's webhook refuses in a machine.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: aws-machine
spec:
  matchConstraints:
    resourceRules:
    - {apiGroups: [infrastructure.cluster.x-k8s.io], apiVersions: ["*"], operations: [CREATE], resources: [awsmachinetemplates]}
  validations:
  - expression: >-
      !has(object.spec.template.spec.providerID)
    message: >-
      the provider's webhook refuses a provider ID in a template.
      Fix: remove it
  - expression: >-
      object.spec.template.spec.?rootVolume.optMap(disk, !(disk.?type.orValue('') in ['io1', 'io2']) || has(disk.iops)).orValue(true)
    message: >-
      the provider's webhook takes a volume of type io1 or io2 only with its iops.
      Fix: set iops, or use gp3
