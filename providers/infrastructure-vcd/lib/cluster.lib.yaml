#@ load("@ytt:data", "data")
#@ load("@ytt:template", "template")
#@ load("lib/objects.lib.yaml", "cluster_object", "machine_deployment", "metadata", "ref")
#@ load("lib/zones.lib.yaml", "api_version", "cloud_provider_zones", "multi_zone_spec", "zones")

#@ values = data.values

#@ def given(**fields):
#@   return {key: value for key, value in fields.items() if value}
#@ end

#@ def node_registration():
nodeRegistration:
  kubeletExtraArgs:
    - {name: cloud-provider, value: external}
#@ end

#@ def images():
#@   etcd = given(local=given(imageTag=values.ETCD_VERSION))
#@   return given(imageRepository=values.IMAGE_REPOSITORY, etcd=etcd, dns=given(imageTag=values.DNS_VERSION))
#@ end

#@ def users():
#@ if/end values.SSH_PUBLIC_KEY.strip():
users:
  - name: root
    sshAuthorizedKeys: #@ [values.SSH_PUBLIC_KEY.strip()]
#@ end

#@ def machine_template(suffix, role):
---
apiVersion: #@ api_version
kind: VCDMachineTemplate
metadata: #@ metadata(suffix)
spec:
  template:
    spec:
      catalog: #@ values.VCD_CATALOG
      template: #@ values.VCD_TEMPLATE_NAME
      diskSize: #@ values.DISK_SIZE
      _: #@ template.replace(given(sizingPolicy=values[role + "_SIZING_POLICY"], placementPolicy=values[role + "_PLACEMENT_POLICY"], storageProfile=values[role + "_STORAGE_PROFILE"]))
#@ end

#@ def cluster():
--- #@ cluster_object("VCDCluster")
---
apiVersion: v1
kind: Secret
metadata: #@ metadata("-credentials")
data: #@ given(username=values.VCD_USERNAME_B64, password=values.VCD_PASSWORD_B64, refreshToken=values.VCD_REFRESH_TOKEN_B64)
---
apiVersion: #@ api_version
kind: VCDCluster
metadata: #@ metadata()
spec:
  site: #@ values.VCD_SITE
  org: #@ values.VCD_ORGANIZATION
  #@ if zones:
  multiZoneSpec: #@ multi_zone_spec()
  #@ else:
  ovdc: #@ values.VCD_ORGANIZATION_VDC
  ovdcNetwork: #@ values.VCD_ORGANIZATION_VDC_NETWORK
  #@ end
  #@ if/end values.VCD_VIP_CIDR:
  loadBalancerConfigSpec:
    vipSubnet: #@ values.VCD_VIP_CIDR
  userContext:
    secretRef:
      name: #@ values.CLUSTER_NAME + "-credentials"
      namespace: #@ values.NAMESPACE
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlane
metadata: #@ metadata("-control-plane")
spec:
  replicas: #@ values.CONTROL_PLANE_MACHINE_COUNT
  version: #@ values.KUBERNETES_VERSION
  machineTemplate:
    spec:
      infrastructureRef: #@ ref("infrastructure", "VCDMachineTemplate", "-control-plane")
  kubeadmConfigSpec:
    #@ if/end images():
    clusterConfiguration: #@ images()
    initConfiguration: #@ node_registration()
    joinConfiguration: #@ node_registration()
    _: #@ template.replace(users() or {})
--- #@ template.replace(machine_template("-control-plane", "VCD_CONTROL_PLANE"))
#@ workers = values.WORKER_MACHINE_COUNT
#@ for/end i, zone in enumerate(zones):
--- #@ machine_deployment("-md-" + zone.name.lower(), (workers + len(zones) - 1 - i) // len(zones), "VCDMachineTemplate", zone.name)
#@ if/end not zones:
--- #@ machine_deployment("-md-0", workers, "VCDMachineTemplate")
--- #@ template.replace(machine_template("-md-0", "VCD_WORKER"))
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfigTemplate
metadata: #@ metadata("-md-0")
spec:
  template:
    spec:
      joinConfiguration: #@ node_registration()
      _: #@ template.replace(users() or {})
#@ if/end zones:
--- #@ template.replace(cloud_provider_zones())
#@ end
