#@data/values-schema
---
#@schema/desc "Name of the cluster."
#@schema/validation min_len=1
CLUSTER_NAME: ""

#@schema/desc "Kubernetes version."
KUBERNETES_VERSION: v1.34.0

#@schema/desc "Number of control plane machines."
#@schema/validation min=1
CONTROL_PLANE_MACHINE_COUNT: 1

#@schema/desc "Number of worker machines."
#@schema/validation min=0
WORKER_MACHINE_COUNT: 1

#! To make a variable required, give it an empty default that fails its validation.
#@schema/desc "The region of the cluster."
#@schema/validation min_len=1
{{.Prefix}}_REGION: default

#@schema/desc "The size of the machines."
#@schema/validation one_of=["small", "large"]
{{.Prefix}}_MACHINE_TYPE: small
