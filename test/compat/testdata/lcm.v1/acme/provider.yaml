apiVersion: lcm/v1
kind: Provider
metadata:
  name: infrastructure-acme
spec:
  version: v1.0.0
  description: Acme's cloud
  base:
    source: https://git.example/acme/cluster-api-provider-acme/releases/tag/v1.0.0
    digest: sha256:f9ae308f49cac4b1db21e266190e529ac23cbeebd752a0a9b4d23e813f6ba06f
  components: chosen-by-provider.yaml
  defaultPlan: small
  requires: {cluster-api: ">=1.11"}
  roles:
    AcmeHost: InfraMachine
  waivers:
    - rule: im-template
      reason: Hosts are enrolled one by one.
      object: acmehosts
