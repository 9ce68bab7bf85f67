apiVersion: lcm/v1
kind: Provider
metadata:
  name: infrastructure-vcd
spec:
  version: v1.3.2
  description: VMware Cloud Director
  base:
    source: https://github.com/vmware/cluster-api-provider-cloud-director/releases/tag/v1.3.2
  defaultPlan: dev
  requires:
    cluster-api: ">=1.11"
  # The controller writes a cloud-config of its own, into which it takes only files, commands and users.
  kinds:
    VCDMachine:
      cloudConfig: {ignores: &modules [bootCommands, diskSetup, mounts, ntp]}
    VCDMachineTemplate:
      cloudConfig: {ignores: *modules}
