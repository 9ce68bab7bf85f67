apiVersion: lcm/v1
kind: Provider
metadata:
  name: addon-helm
spec:
  version: v0.6.4
  description: Installs the Helm charts that HelmChartProxies name
  base:
    source: https://github.com/kubernetes-sigs/cluster-api-addon-provider-helm/releases/tag/v0.6.4
