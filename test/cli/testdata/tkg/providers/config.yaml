providers:
  - {name: vsphere, type: InfrastructureProvider, url: providers/infrastructure-vsphere/v1.5.3/infrastructure-components.yaml}
  - {name: aws, type: InfrastructureProvider, url: providers/infrastructure-aws/v2.0.2/infrastructure-components.yaml}
  - {name: docker, type: InfrastructureProvider, url: providers/infrastructure-docker/v1.2.8/infrastructure-components.yaml}
