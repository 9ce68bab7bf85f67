# What the provider's webhook refuses in a machine.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: vsphere-machine
spec:
  matchConstraints:
    resourceRules:
    - {apiGroups: [infrastructure.cluster.x-k8s.io], apiVersions: ["*"], operations: [CREATE], resources: [vspheremachinetemplates]}
  validations:
  - expression: >-
      object.spec.template.spec.?providerID.orValue('') == ''
    message: >-
      the provider's webhook refuses a provider ID in a template.
      Fix: remove it
  - expression: >-
      object.spec.template.spec.?network.?devices.orValue([]).all(device, device.?ipAddrs.orValue([]).size() == 0)
    message: >-
      the provider's webhook refuses fixed addresses in a template, which all its machines would share.
      Fix: use dhcp4, or addressesFromPools
  - expression: >-
      object.spec.template.spec.?hardwareVersion.orValue('').matches('^(vmx-[1-9][0-9]?)?$')
    message: >-
      the provider's webhook refuses this hardware version.
      Fix: write it as vmx-19
