# Turns the features into settings of a node, which name no provider.
load("@lcm:nodes.star", "configure")
load("@lcm:objects.star", "core", "find", "get", "warn")
load("@lcm:secrets", "secrets")
load("@ytt:assert", "assert")
load("@ytt:regexp", "regexp")
load("@ytt:url", "url")
load("lib/rules.star", "flags", "pem", "word")

_AUDIT_POLICY = {"apiVersion": "audit.k8s.io/v1", "kind": "Policy", "omitStages": ["RequestReceived"], "rules": [
  {"level": "None", "nonResourceURLs": ["/healthz*", "/livez*", "/readyz*", "/version"]},
  {"level": "None", "resources": [{"group": "coordination.k8s.io", "resources": ["leases"]}, {"group": "", "resources": ["events"]}]},
  # Bodies are never logged, since they may hold secrets.
  {"level": "Metadata"},
]}

def _file(file):
  is_secret = secrets.found_in(file.content) if file.secret == None else file.secret
  permissions = file.permissions or ("0600" if is_secret else "0644")
  return {"path": file.path, "content": file.content, "permissions": ("0" + permissions)[-4:], "owner": file.owner, "secret": is_secret}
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

def _proxy(objects, values):
  bypass = {address: True for address in list(values.NODE_NO_PROXY) + _own_addresses(objects)}
  for address in [address for address in bypass if not word[1](address)]:
    assert.fail("%r, which the cluster has as a domain, a range or an endpoint, cannot stand in NO_PROXY" % address)
  end
  # A control plane's kubelet talks to the API server at its node's own address. A range is taken for the nodes' subnet.
  clusters = core(objects, "Cluster")
  has_endpoint = len(clusters) > 0 and all([_endpoints(objects, cluster) for cluster in clusters])
  return {
    "http": values.NODE_HTTP_PROXY, "https": values.NODE_HTTPS_PROXY, "no_proxy": bypass.keys(),
    "secret": "@" in values.NODE_HTTP_PROXY + values.NODE_HTTPS_PROXY,
    "bypasses_api_server": has_endpoint and any(["/" in item for item in values.NODE_NO_PROXY]),
  }
end

def _mirror(address):
  parsed = url.parse(address if "://" in address else "https://" + address)
  base, user = parsed.without_user().string().rstrip("/"), parsed.user
  return {"url": base, "host": base.split("/")[2], "user": user.name if user else "", "password": user and user.password or "", "secret": user != None}
end

def configure_nodes(objects, values):
  settings, variables = {}, {}
  def describe(name, given, value):
    variables[name] = [variable for variable in given if values[variable]]
    if variables[name]:
      settings[name] = value()
    end
  end
  describe("proxy", ["NODE_HTTP_PROXY", "NODE_HTTPS_PROXY"], lambda: _proxy(objects, values))
  describe("mirror", ["REGISTRY_MIRROR"], lambda: _mirror(values.REGISTRY_MIRROR))
  describe("ca", ["REGISTRY_CA"], lambda: pem(values.REGISTRY_CA))
  describe("files", ["NODE_FILES"], lambda: [_file(file) for file in values.NODE_FILES])
  describe("time_servers", ["NTP_SERVERS"], lambda: list(values.NTP_SERVERS))
  describe("audit", ["ENABLE_AUDIT_LOGGING"], lambda: _AUDIT_POLICY)
  own_flags = flags(values.APISERVER_EXTRA_ARGS)
  if own_flags:
    settings["api_server_flags"], variables["api_server_flags"] = own_flags, ["APISERVER_EXTRA_ARGS"]
  end
  if values.NODE_NO_PROXY and "proxy" not in settings:
    warn(objects, ["NODE_NO_PROXY"], "has no effect without NODE_HTTP_PROXY or NODE_HTTPS_PROXY")
  end
  configure(objects, settings, variables)
end
