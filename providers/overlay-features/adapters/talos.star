# Talos's configs get one more strategic patch. Neither provider validates a machine's config, so what Talos would reject
# on the node is refused here.
load("@lcm:objects.star", "ensure", "get")
load("@ytt:assert", "assert")
load("@ytt:base64", "base64")
load("@ytt:regexp", "regexp")
load("@ytt:yaml", "yaml")
load("flags.star", "joined", "named_files", "taint_objects", "taint_texts")

_NO_SECRETS = "Talos's configs cannot name a Secret, so %s would be in plain text"

# Talos sets these flags of the API server itself, and starts none whose config has one.
_DENIED = """authorization-config client-ca-file encryption-provider-config etcd-cafile etcd-certfile etcd-keyfile etcd-servers
kubelet-client-certificate kubelet-client-key proxy-client-cert-file proxy-client-key-file requestheader-client-ca-file
service-account-key-file service-account-signing-key-file tls-cert-file tls-private-key-file""".split()

def _nested(operation):
  value = operation.get("value")
  for key in reversed(operation.get("path", "").split("/")[1:]):
    value = [value] if key == "-" or key.isdigit() else {key.replace("~1", "/"): value}
  end
  return value
end

# _documents returns what a config sets already, as parts of a machine's config.
def _documents(config):
  found = [_nested(operation) for operation in config.get("configPatches", [])]
  for text in [config.get("data", "")] + config.get("strategicPatches", []):
    for part in regexp.replace(r"(?m)^---.*$", text, "\x00").split("\x00"):
      document = assert.try_to(lambda: yaml.decode(part))[0]
      found += [_nested(operation) for operation in document if type(operation) == "dict"] if type(document) == "list" else [document]
    end
  end
  return [document for document in found if type(document) == "dict"]
end

# _own returns what the documents have at a path, in their order.
def _own(documents, path):
  return [get(document, path) for document in documents if get(document, path) != None]
end

def _has_mirror(documents, registry):
  is_named = any([d.get("kind") == "RegistryMirrorConfig" and d.get("name") == registry for d in documents])
  return is_named or any([registry in mirrors for mirrors in _own(documents, "machine.registries.mirrors")])
end

def _registries(config, own, patch, more):
  mirrors = {}
  for entry in config.take("registries", []):
    if _has_mirror(own, entry["registry"]):
      config.warn("has its own mirror of %s, which is kept" % entry["registry"])
    else:
      mirrors[entry["registry"]] = entry["url"]
    end
  end
  mirror = config.take("mirror")
  if mirror and mirror["secret"]:
    config.refuse("mirror", _NO_SECRETS % "its password")
  elif mirror and _has_mirror(own, "*"):
    config.refuse("mirror", "it has its own mirror of every registry")
  elif mirror:
    mirrors["*"] = mirror["url"]
  end
  for registry, url in mirrors.items():
    ensure(patch, "machine.registries.mirrors", {})[registry] = dict({"overridePath": True} if "/v2/" in url else {}, endpoints=[url])
  end
  ca = config.take("ca")
  if ca and not regexp.match(r"^v?(0\.|1\.[0-7](\.|$))", config.get("talosVersion", "")):
    more.append({"apiVersion": "v1alpha1", "kind": "TrustedRootsConfig", "name": "lcm-registry-ca", "certificates": ca})
  elif ca and mirror and mirror["url"].startswith("https:"):
    ensure(patch, "machine.registries.config", {})[mirror["host"]] = {"tls": {"ca": base64.encode(ca)}}
  elif ca:
    config.refuse("ca", "before 1.8, Talos takes a CA only for one host, such as a mirror's")
  end
end

def _obstacle(file, taken):
  if file["secret"]:
    return _NO_SECRETS % file["path"]
  elif "/../" in file["path"] or not regexp.match(r"^/var/|^/etc/kubernetes/manifests/[^/]+$|^/etc/cri/conf\.d/20-customization\.part$", file["path"]):
    return "Talos creates files only under /var, and %s is elsewhere" % file["path"]
  elif file["owner"] not in ["root", "root:root", "0", "0:0"] or not file["permissions"].startswith("0"):
    return "Talos gives %s no other owner than root, and no special mode" % file["path"]
  end
  return "it has its own " + file["path"] if file["path"] in taken else None
end

def _files(config, own, patch):
  files, taken = config.take("files", []), [get(file, "path") for listed in _own(own, "machine.files") for file in listed]
  for file in files:
    if _obstacle(file, taken):
      config.refuse("files", _obstacle(file, taken))
      return []
    end
  end
  for file in files:
    ensure(patch, "machine.files", []).append({"path": file["path"], "op": "create", "permissions": int(file["permissions"], 8), "content": file["content"]})
  end
  return files
end

def _api_server(config, own, patch, files):
  flags = config.take("api_server_flags", {})
  for name in [name for name in flags if name in _DENIED or flags[name] == ""]:
    config.refuse("api_server_flags", "Talos does not let a config set the flag %s%s" % (name, "" if flags[name] else " to nothing"))
  end
  if flags:
    ensure(patch, "cluster.apiServer", {})["extraArgs"] = flags
  end
  for program in ["apiServer", "controllerManager", "scheduler"]:
    at = "cluster.%s." % program
    pairs = [pair for given in _own(own + [patch], at + "extraArgs") if type(given) == "dict" for pair in given.items()]
    mounted = [get(volume, "mountPath", "").rstrip("/") + "/" for volumes in _own(own, at + "extraVolumes") for volume in volumes]
    for path in [path for path in named_files(pairs, files) if not any([(path + "/").startswith(folder) for folder in mounted])]:
      # The pod does not run as root, and its volume is named after the path.
      if len(path) > 63 or [file for file in files if file["path"] == path and file["permissions"][-1] < "4"]:
        config.refuse("files", "a pod of the control plane reads %s, so all must be able to, and its path may have 63 characters" % path)
      end
      ensure(patch, at + "extraVolumes", []).append({"hostPath": path, "mountPath": path, "readonly": True})
    end
  end
  policy = config.take("audit")
  if policy and _own(own, "cluster.apiServer.auditPolicy"):
    config.warn("has its own audit policy, which is kept")
  elif policy:
    ensure(patch, "cluster.apiServer", {})["auditPolicy"] = policy
  end
end

# A worker may not change its own taints, so it gets them when it registers. The flag for that overrides the kubelet's config.
def _registration(config, own, patch):
  labels, taints = config.take("labels"), config.take("taints")
  if labels:
    ensure(patch, "machine", {})["nodeLabels"] = labels
  end
  flag = _own(own, "machine.kubelet.extraArgs.register-with-taints")
  if taints and flag:
    ensure(patch, "machine.kubelet.extraArgs", {})["register-with-taints"] = joined(flag[-1], taint_texts(taints))
  elif taints:
    ensure(patch, "machine.kubelet.extraConfig", {})["registerWithTaints"] = taint_objects(taints)
  end
end

def _patch(config):
  own, patch, more = _documents(config), {}, []
  proxy = config.take("proxy")
  if proxy and proxy["secret"]:
    config.refuse("proxy", _NO_SECRETS % "its password")
  elif proxy:
    variables = {"http_proxy": proxy["http"], "https_proxy": proxy["https"], "no_proxy": ",".join(proxy["no_proxy"])}
    # Programs prefer the name in upper case, so one that the config has is replaced too.
    variables.update({name.upper(): value for name, value in variables.items() if _own(own, "machine.env." + name.upper())})
    ensure(patch, "machine", {})["env"] = {name: value for name, value in variables.items() if value}
  end
  _registries(config, own, patch, more)
  servers = config.take("time_servers")
  # Talos refuses time servers in both of its forms.
  if servers and any([document.get("kind") == "TimeSyncConfig" for document in own]):
    more.append({"apiVersion": "v1alpha1", "kind": "TimeSyncConfig", "ntp": {"servers": servers}})
  elif servers:
    ensure(patch, "machine.time", {})["servers"] = servers
  end
  _registration(config, own, patch)
  files = _files(config, own, patch)
  if config.is_control_plane:
    _api_server(config, own, patch, files)
  end
  documents = [yaml.encode(document) for document in [patch] + more if document]
  config.add("strategicPatches", ["---\n".join(documents)] if documents else [])
end

def configure(config):
  config.refuse("health_check", "Talos's control plane does not replace the machines that a health check finds")
  if config.version == "v1alpha2":
    for name in config.settings:
      config.refuse(name, "v1alpha2 has no patches; use v1alpha3")
    end
  elif not config.is_control_plane:
    _patch(config)
  elif config.settings != ["health_check"]:
    # The first machine is made from init, if there is one.
    for part in ["controlplane"] + (["init"] if config.get("controlPlaneConfig.init") else []):
      _patch(config.within("controlPlaneConfig." + part))
    end
  end
end
