#@ load("@ytt:assert", "assert")
#@ load("@ytt:data", "data")
#@ load("@ytt:yaml", "yaml")
#@ load("lib/objects.lib.yaml", "metadata")

#@ values = data.values
#@ zones = list(values.VCD_ZONES)

#@ has_zones = [int(part) for part in values.LCM_PROVIDER_VERSION.lstrip("v").split(".")[:2]] >= [1, 4]
#@ api_version = "infrastructure.cluster.x-k8s.io/" + ("v1beta3" if has_zones else "v1beta2")

#@ if zones and not has_zones:
#@   assert.fail("VCD_ZONES needs the VCDCluster field multiZoneSpec, which " + values.LCM_PROVIDER_VERSION + " of the provider lacks; give the BOM's entry the base and version of v1.4 or later")
#@ end

#@ def multi_zone_spec():
zoneTopology: DCGroup
zones:
  #@ for/end zone in zones:
  - name: #@ zone.name
    ovdc: #@ zone.ovdc
    ovdcNetworkName: #@ zone.network
    controlPlaneZone: true
#@ end

#@ def zone_map():
zoneType: dcgroup
zones:
  #@ for/end zone in zones:
  - name: #@ zone.name
    ovdcName: #@ zone.ovdc
#@ end

#@ def cloud_config():
vcd:
  host: #@ values.VCD_SITE
  org: #@ values.VCD_ORGANIZATION
  vdc: #@ zones[0].ovdc
  isZoneEnabledCluster: true
loadbalancer:
  network: #@ zones[0].network
  vipSubnet: #@ values.VCD_VIP_CIDR
  ports: {http: 80, https: 443}
  enableVirtualServiceSharedIP: true
vAppName: #@ values.CLUSTER_NAME
#@ end

#@ def workload_config_map(name, key, content):
#@   return yaml.encode({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name, "namespace": "kube-system"}, "data": {key: yaml.encode(content)}})
#@ end

#! What the cloud provider in the workload cluster reads.
#@ def cloud_provider_zones():
---
apiVersion: v1
kind: ConfigMap
metadata: #@ metadata("-zones")
data:
  zones.yaml: #@ workload_config_map("vcloud-capvcd-zones", "vcloud-cse-zones.yaml", zone_map())
  cloud-provider.yaml: #@ workload_config_map("vcloud-ccm-configmap", "vcloud-ccm-config.yaml", cloud_config())
---
apiVersion: addons.cluster.x-k8s.io/v1beta2
kind: ClusterResourceSet
metadata: #@ metadata("-zones")
spec:
  strategy: Reconcile
  clusterSelector:
    matchLabels:
      cluster.x-k8s.io/cluster-name: #@ values.CLUSTER_NAME
  resources:
    - kind: ConfigMap
      name: #@ values.CLUSTER_NAME + "-zones"
#@ end
