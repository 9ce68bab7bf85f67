# Says what the features add to a kubeadm config. Each addition is the features' names, a field, and
# the items for that field.
load("@lcm:secrets", "secrets")
load("@ytt:assert", "assert")
load("@ytt:base64", "base64")
load("@ytt:data", "data")
load("@ytt:json", "json")
load("@ytt:regexp", "regexp")
load("@ytt:url", "url")
load("@ytt:yaml", "yaml")
load("lib/objects.star", "core", "find", "get")
load("lib/rules.star", "flags", "pem", "word")

ARGS = "clusterConfiguration.apiServer.extraArgs"
_REGISTRIES = "/etc/containerd/certs.d"
_USE_REGISTRIES = "/etc/containerd/use-certs-d.sh"
_DROP_IN = "/etc/systemd/system/%s.service.d/%s.conf"
_PROXY_LOGINS = "/etc/lcm/proxy.env"
_BYPASS_PROXY = "/etc/lcm/bypass-proxy.sh"
_AUDIT_POLICY = "/etc/kubernetes/audit-policy.yaml"
_AUDIT_LOGS = "/var/log/kubernetes/audit"

def _file(path, content, permissions="0644"):
  return {"path": path, "owner": "root:root", "permissions": permissions, "content": content}
end

def _secret_file(path, content):
  return dict(_file(path, content, "0600"), secret=True)
end

# _node_file encodes a content that cloud-init's Jinja or YAML would change.
def _node_file(file):
  is_secret = secrets.found_in(file.content) if file.secret == None else file.secret
  permissions = file.permissions or ("0600" if is_secret else "0644")
  entry = dict(_file(file.path, file.content, ("0" + permissions)[-4:]), owner=file.owner, secret=is_secret)
  if not file.content:
    entry.pop("content")
  elif regexp.match(r"\{[{%#]|^\s|[^\n\t -~]|[^\n]$|\n\n$", file.content):
    entry.update(content=base64.encode(file.content), encoding="base64")
  end
  return entry
end

# _endpoints returns the hosts that the manifest states for a Cluster's API server.
def _endpoints(objects, cluster):
  infrastructure = find(objects, get(cluster, "spec.infrastructureRef.kind"), get(cluster, "spec.infrastructureRef.name"))
  hosts = [get(object, "spec.controlPlaneEndpoint.host") for object in [cluster, infrastructure]]
  for variable in get(cluster, "spec.topology.variables", []):
    if regexp.match(r"(?i)(controlPlane|apiServer)(Endpoint(Host)?|Ip|IpAddr|IpAddress|FixedIP)$", variable["name"]):
      hosts.append(get(variable, "value.host", variable.get("value")))
    end
  end
  return [host for host in hosts if host and type(host) == "string"]
end

def _own_addresses(objects):
  addresses = ["localhost", "127.0.0.1", "169.254.169.254", ".svc"]
  for cluster in core(objects, "Cluster"):
    network = get(cluster, "spec.clusterNetwork", {})
    addresses.append("." + get(network, "serviceDomain", "cluster.local"))
    addresses += get(network, "pods.cidrBlocks", []) + get(network, "services.cidrBlocks", ["10.96.0.0/12"])
    addresses += _endpoints(objects, cluster)
  end
  return [address for address in addresses if address and type(address) == "string"]
end

# _bypasses_api_server reports whether NO_PROXY already has the endpoint and the nodes' subnet. A control plane's kubelet talks to
# the API server at its node's own address.
def _bypasses_api_server(objects, values):
  clusters = core(objects, "Cluster")
  return clusters and all([_endpoints(objects, cluster) for cluster in clusters]) and any(["/" in item for item in values.NODE_NO_PROXY])
end

def _proxy(objects, values):
  bypass = {address: True for address in list(values.NODE_NO_PROXY) + _own_addresses(objects)}
  for address in [address for address in bypass if not word[1](address)]:
    assert.fail("%r, which the cluster has as a domain, a range or an endpoint, cannot stand in NO_PROXY" % address)
  end
  unit, logins = "[Service]\n", ""
  settings = {"HTTP_PROXY": values.NODE_HTTP_PROXY, "HTTPS_PROXY": values.NODE_HTTPS_PROXY, "NO_PROXY": ",".join(bypass.keys())}
  # The schema lets no double quote, backslash or line end into these values.
  for name, value in settings.items():
    # systemd shows a unit's Environment to every user, and of an EnvironmentFile only the path.
    if "@" in value:
      logins += name + '="' + value + '"\n'
    elif value:
      unit += 'Environment="' + name + "=" + value.replace("%", "%%") + '"\n'
    end
  end
  files = []
  if logins:
    unit += "EnvironmentFile=" + _PROXY_LOGINS + "\n"
    files.append(_secret_file(_PROXY_LOGINS, logins))
  end
  return files + [_file(_DROP_IN % (service, "http-proxy"), unit, "0600") for service in ["containerd", "kubelet"]]
end

def _mirror(address, ca):
  parsed = url.parse(address if "://" in address else "https://" + address)
  base = parsed.without_user().string().rstrip("/")
  hosts = ca + "[host." + json.encode(base) + ']\ncapabilities = ["pull", "resolve"]\n' + ca
  # Without this, containerd would add a /v2 of its own to such a path.
  hosts += "override_path = true\n" if "/v2/" in base else ""
  if parsed.user:
    # containerd drops the user of an address.
    login = base64.encode(parsed.user.name + ":" + (parsed.user.password or ""))
    hosts += "[host." + json.encode(base) + '.header]\nAuthorization = "Basic ' + login + '"\n'
  end
  return (_secret_file if parsed.user else _file)(_REGISTRIES + "/_default/hosts.toml", hosts)
end

def _registry(values):
  # The plus runs the script outside any sandbox of the service.
  hook = _file(_DROP_IN % ("containerd", "use-certs-d"), "[Service]\nExecStartPre=+/bin/sh " + _USE_REGISTRIES + "\n")
  files, ca = [_file(_USE_REGISTRIES, data.read("/lib/use-certs-d.sh")), hook], ""
  if values.REGISTRY_CA:
    files.append(_file(_REGISTRIES + "/_default/ca.crt", pem(values.REGISTRY_CA)))
    ca = 'ca = "%s"\n' % files[-1]["path"]
  end
  if values.REGISTRY_MIRROR:
    files.append(_mirror(values.REGISTRY_MIRROR, ca))
  end
  return files
end

def for_nodes(objects, values):
  proxy = [name for name in ["NODE_HTTP_PROXY", "NODE_HTTPS_PROXY"] if values[name]]
  registry = [name for name in ["REGISTRY_MIRROR", "REGISTRY_CA"] if values[name]]
  additions = []
  if proxy:
    additions.append((proxy, "files", _proxy(objects, values)))
  end
  if proxy and not _bypasses_api_server(objects, values):
    additions.append((proxy, "files", [_file(_BYPASS_PROXY, data.read("/lib/bypass-proxy.sh"))]))
    # The commands are one script that goes on after a failure, and this node could not join.
    additions.append((proxy, "preKubeadmCommands", ["sh " + _BYPASS_PROXY + " || exit 1"]))
  end
  if registry:
    # A containerd that a later command installs gets the settings when it starts.
    restart = "if command -v containerd || systemctl is-active containerd; then systemctl restart containerd || exit 1; fi"
    additions.append((registry, "files", _registry(values)))
    additions.append((proxy + registry, "preKubeadmCommands", ["systemctl daemon-reload && " + restart]))
  elif proxy:
    additions.append((proxy, "preKubeadmCommands", ["systemctl daemon-reload && systemctl restart containerd"]))
  end
  if values.NODE_FILES:
    additions.append((["NODE_FILES"], "files", [_node_file(file) for file in values.NODE_FILES]))
  end
  if values.NTP_SERVERS:
    additions.append((["NTP_SERVERS"], "ntp.servers", list(values.NTP_SERVERS)))
  end
  return additions
end

def _audit_policy():
  return yaml.encode({"apiVersion": "audit.k8s.io/v1", "kind": "Policy", "omitStages": ["RequestReceived"], "rules": [
    {"level": "None", "nonResourceURLs": ["/healthz*", "/livez*", "/readyz*", "/version"]},
    {"level": "None", "resources": [{"group": "coordination.k8s.io", "resources": ["leases"]}, {"group": "", "resources": ["events"]}]},
    # Bodies are never logged, since they may hold secrets.
    {"level": "Metadata"},
  ]})
end

def _arguments(pairs):
  return [{"name": name, "value": value} for name, value in pairs.items()]
end

def for_control_plane(values):
  additions, own = [], flags(values.APISERVER_EXTRA_ARGS)
  if values.ENABLE_AUDIT_LOGGING:
    audit = ["ENABLE_AUDIT_LOGGING"]
    defaults = {"audit-policy-file": _AUDIT_POLICY, "audit-log-path": _AUDIT_LOGS + "/audit.log", "audit-log-maxage": "30", "audit-log-maxbackup": "10", "audit-log-maxsize": "100"}
    additions += [
      (audit, "files", [_file(_AUDIT_POLICY, _audit_policy(), "0600")]),
      (audit, ARGS, _arguments({name: value for name, value in defaults.items() if name not in own})),
      (audit, "clusterConfiguration.apiServer.extraVolumes", [
        {"name": "audit-policy", "hostPath": _AUDIT_POLICY, "mountPath": _AUDIT_POLICY, "readOnly": True, "pathType": "File"},
        {"name": "audit-logs", "hostPath": _AUDIT_LOGS, "mountPath": _AUDIT_LOGS, "pathType": "DirectoryOrCreate"},
      ]),
    ]
  end
  if own:
    additions.append((["APISERVER_EXTRA_ARGS"], ARGS, _arguments(own)))
  end
  return additions
end
