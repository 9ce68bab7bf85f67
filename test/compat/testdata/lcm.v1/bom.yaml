apiVersion: lcm/v1
kind: BOM
metadata:
  name: stored
spec:
  include:
    - included.yaml
  providers:
    - name: infrastructure-acme
      version: v1.0.0
      source: oci://registry.example/acme:v1.0.0
      digest: sha256:67414b029847c34f80f46c9a398e8c44d6455a193f62bc3134e13a3eff2ba2e3
      publicKey: vendor.pub
    - name: infrastructure-rebased
      version: v1.0.0
      source: ./rebased
      components: chosen-by-provider.yaml
      base:
        source: https://git.example/acme/cluster-api-provider-acme/releases/tag/v1.0.0
        digest: sha256:f9ae308f49cac4b1db21e266190e529ac23cbeebd752a0a9b4d23e813f6ba06f
    - name: overlay-labels
      version: v1.0.0
      source: ./labels
  exclude:
    - addon-unwanted
