apiVersion: lcm/v1
kind: Provider
metadata:
  name: infrastructure-quirky
spec:
  version: v1.0.0
  description: The awkward habits of real providers, for the end-to-end tests
  kinds:
    QuirkyMachineTemplate:
      generatedFields: [spec.template.spec.sshKey]
      derivedSecrets: [-cloud-json]
    QuirkyManagedControlPlane:
      generatedFields: [spec.sshKey]
