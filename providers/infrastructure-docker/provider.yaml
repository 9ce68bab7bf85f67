apiVersion: lcm/v1
kind: Provider
metadata:
  name: infrastructure-docker
spec:
  version: v1.14.0
  description: Containers as machines, for development
  base:
    source: https://github.com/kubernetes-sigs/cluster-api/releases/tag/v1.14.0
  defaultPlan: dev
  requires:
    cluster-api: ">=1.11"
  # The controller plays cloud-init itself, and fails on any module but write_files and runcmd. A machine in memory reads no config.
  kinds:
    DevMachine:
      cloudConfig: {refuses: &modules [bootCommands, diskSetup, mounts, ntp, users], unless: spec.backend.inMemory}
    DevMachineTemplate:
      cloudConfig: {refuses: *modules, unless: spec.template.spec.backend.inMemory}
    DevMachinePool:
      cloudConfig: {refuses: *modules}
    DevMachinePoolTemplate:
      cloudConfig: {refuses: *modules}
    DockerMachine:
      cloudConfig: {refuses: *modules}
    DockerMachineTemplate:
      cloudConfig: {refuses: *modules}
    DockerMachinePool:
      cloudConfig: {refuses: *modules}
    DockerMachinePoolTemplate:
      cloudConfig: {refuses: *modules}
