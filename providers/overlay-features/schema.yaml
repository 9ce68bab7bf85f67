#@ load("@ytt:regexp", "regexp")
#@ load("/lib/rules.star", "arguments", "certificates", "distinct", "host", "proxy", "registry", "word", "zone")

#@data/values-schema
---
#@schema/desc "Proxy of containerd and the kubelet, for HTTP."
#@schema/validation proxy
NODE_HTTP_PROXY: ""

#@schema/desc "Proxy of containerd and the kubelet, for HTTPS."
#@schema/validation proxy
NODE_HTTPS_PROXY: ""

#@schema/desc "Hosts and ranges that bypass the proxy. The cluster's own are added."
NODE_NO_PROXY:
  #@schema/validation word
  - ""

#@schema/desc "Registry that containerd asks first for every image."
#@schema/validation registry
REGISTRY_MIRROR: ""

#@schema/desc "CA certificates that containerd trusts, as PEM or PEM in base64."
#@schema/validation certificates
REGISTRY_CA: ""

#@schema/desc "Have the API server write an audit log to /var/log/kubernetes/audit."
ENABLE_AUDIT_LOGGING: false

#@schema/desc "Flags of the API server: a map, or name=value;name=value."
#@schema/type any=True
#@schema/validation arguments
APISERVER_EXTRA_ARGS: null

#@schema/desc "Time servers of the machines."
NTP_SERVERS:
  #@schema/validation host
  - ""

#@schema/desc "Replace machines whose nodes are not ready."
ENABLE_MHC: false

#@schema/desc "Fewest machines to which the cluster autoscaler takes each group of workers."
#@schema/nullable
#@schema/validation min=0
AUTOSCALER_MIN_SIZE: 0

#@schema/desc "Most machines to which the cluster autoscaler takes each group of workers."
#@schema/nullable
#@schema/validation min=1
AUTOSCALER_MAX_SIZE: 0

#@schema/desc "Failure domains over which the workers are spread."
#@schema/validation distinct
WORKER_ZONES:
  #@schema/validation zone
  - ""

#@schema/desc "Manifests for the cluster itself, such as a CNI. Use --set-file."
CLUSTER_RESOURCES: ""

#@schema/desc "Files to write on every node, each with path and content, and optionally permissions, owner and secret."
#@schema/validation ("a list without a repeated path", lambda v: len({file["path"]: True for file in v}) == len(v)), max_len=200
NODE_FILES:
  -
    #@schema/validation ("an absolute path of letters, digits and ._/@+-", lambda v: regexp.match(r"^(/[\w.@+-]+)+$", v))
    path: ""
    content: ""
    #@schema/validation ("a mode such as 0644", lambda v: regexp.match(r"^([0-7]{3,4})?$", v))
    permissions: ""
    #@schema/validation ("USER or USER:GROUP", lambda v: regexp.match(r"^[\w.-]+(:[\w.-]+)?$", v))
    owner: root:root
    #@schema/nullable
    secret: false
