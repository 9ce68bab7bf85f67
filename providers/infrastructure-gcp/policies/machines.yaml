# What the provider's webhook refuses in a machine.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: gcp-machine
spec:
  matchConstraints:
    resourceRules:
    - {apiGroups: [infrastructure.cluster.x-k8s.io], apiVersions: ["*"], operations: [CREATE], resources: [gcpmachinetemplates]}
  validations:
  - expression: >-
      object.spec.template.spec.?confidentialCompute.orValue('Disabled') == 'Disabled' ||
      object.spec.template.spec.?onHostMaintenance.orValue('') == 'Terminate'
    message: >-
      the provider's webhook takes a confidential machine only if it ends on host maintenance.
      Fix: set onHostMaintenance to Terminate
