#@data/values-schema
---
#@schema/desc "Install Calico as the CNI, from its Helm chart."
ENABLE_CALICO: false

#@schema/desc "Version of Calico's chart."
#@schema/validation min_len=1
CALICO_CHART_VERSION: v3.31.3

#@schema/desc "Install the cloud's controller manager from its Helm chart, on azure, hetzner and openstack."
ENABLE_CLOUD_CONTROLLER: false

#@schema/desc "Version of that chart. The default depends on the cloud and on the version of Kubernetes."
CLOUD_CONTROLLER_CHART_VERSION: ""
