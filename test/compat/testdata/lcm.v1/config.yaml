# The test puts its own addresses in place of $TLS_REGISTRY and $RELEASES.
registries:
  - host: $TLS_REGISTRY
    caFile: ca.pem
  - host: lab.example
    plainHTTP: true
mirrors:
  - from: oci://registry.example/
    to: oci://$TLS_REGISTRY/
  - from: https://git.example/
    to: $RELEASES/
  - from: images.example/
    to: mirror.example/images/
stallTimeout: 3s
