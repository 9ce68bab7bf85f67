# kubeadm's configs. Files and commands keep their order and their bytes, since a change replaces every machine.
load("@ytt:data", "data")
load("@ytt:sha256", "sha256")
load("@ytt:yaml", "yaml")
load("flags.star", "AUDIT_LOGS", "as_texts", "audit_flags", "joined", "named_files", "taint_key", "taint_objects")
load("systemd.star", "PROXY_FILE", "drop_in", "hosts_files", "proxy_variables")

_USE_REGISTRIES = "/etc/containerd/use-certs-d.sh"
_BYPASS_PROXY = "/etc/lcm/bypass-proxy.sh"
_AUDIT_POLICY = "/etc/kubernetes/audit-policy.yaml"
_API_SERVER = "clusterConfiguration.apiServer"
_REGISTRATION = "joinConfiguration.nodeRegistration"

# kubeadm mounts these, and the folder of the cluster's certificates, into all but the scheduler.
_CA_FOLDERS = [
  "/etc/ssl/certs", "/etc/ca-certificates", "/etc/pki/ca-trust", "/etc/pki/tls/certs",
  "/usr/share/ca-certificates", "/usr/local/share/ca-certificates",
]

# _flags returns pairs. Flags are a map in v1beta1, and a list after it.
def _flags(config, field):
  flags = config.get(field, [])
  return flags.items() if type(flags) == "dict" else [(flag.get("name", ""), flag.get("value", "")) for flag in flags]
end

def _add_flags(config, field, flags, on_conflict):
  if config.version == "v1beta1":
    config.put(field, flags, on_conflict)
  else:
    config.add(field, [{"name": name, "value": value} for name, value in flags.items()], on_conflict)
  end
end

def _add_command(config, command):
  # A command that pulls images needs the settings in place.
  config.add("preKubeadmCommands", [command], before=r"\b(images?|crictl) pull\b")
end

def _proxy(config, proxy):
  unit, logins, files = "", "", []
  for name, value in proxy_variables(proxy).items():
    # systemd shows a unit's Environment to every user, and of an EnvironmentFile only the path.
    if "@" in value:
      logins += name + '="' + value + '"\n'
    else:
      unit += 'Environment="' + name + "=" + value.replace("%", "%%") + '"\n'
    end
  end
  if logins:
    unit += "EnvironmentFile=" + PROXY_FILE + "\n"
    files.append(config.file(PROXY_FILE, logins, "0600", secret=True))
  end
  config.add("files", files + [drop_in(config, service, "http-proxy", unit, "0600") for service in ["containerd", "kubelet"]])
  if not proxy["bypasses_api_server"]:
    config.add("files", [config.file(_BYPASS_PROXY, data.read("bypass-proxy.sh"))])
    # The commands are one script that goes on after a failure, and this node could not join.
    _add_command(config, "sh " + _BYPASS_PROXY + " || exit 1")
  end
end

def _containerd(config):
  proxy = config.take("proxy")
  if proxy:
    _proxy(config, proxy)
  end
  mirror, ca = config.take("mirror"), config.take("ca")
  if mirror or ca:
    # The plus runs the script outside any sandbox of the service.
    hook = drop_in(config, "containerd", "use-certs-d", "ExecStartPre=+/bin/sh " + _USE_REGISTRIES + "\n")
    config.add("files", [config.file(_USE_REGISTRIES, data.read("use-certs-d.sh")), hook] + hosts_files(config, mirror, ca))
    # A containerd that a later command installs gets the settings when it starts.
    _add_command(config, "systemctl daemon-reload && " +
      "if command -v containerd || systemctl is-active containerd; then systemctl restart containerd || exit 1; fi")
  elif proxy:
    _add_command(config, "systemctl daemon-reload && systemctl restart containerd")
  end
end

def _api_server(config):
  given, policy = config.take("api_server_flags", {}), config.take("audit")
  if policy:
    config.add("files", [config.file(_AUDIT_POLICY, yaml.encode(policy), "0600")], "keep")
    _add_flags(config, _API_SERVER + ".extraArgs", audit_flags(_AUDIT_POLICY, given), "keep")
    config.add(_API_SERVER + ".extraVolumes", [
      {"name": "audit-policy", "hostPath": _AUDIT_POLICY, "mountPath": _AUDIT_POLICY, "readOnly": True, "pathType": "File"},
      {"name": "audit-logs", "hostPath": AUDIT_LOGS, "mountPath": AUDIT_LOGS, "pathType": "DirectoryOrCreate"},
    ], "keep")
  end
  _add_flags(config, _API_SERVER + ".extraArgs", config.take("api_server_flags", {}), "replace")
end

# _mount gives the control plane's pods the files that their flags name.
def _mount(config, files):
  for name in ["apiServer", "controllerManager", "scheduler"]:
    program = "clusterConfiguration." + name
    mounted = [volume["mountPath"] for volume in config.get(program + ".extraVolumes", []) if volume.get("mountPath")]
    if name != "scheduler":
      mounted += _CA_FOLDERS + [config.get("clusterConfiguration.certificatesDir") or "/etc/kubernetes/pki"]
    end
    config.add(program + ".extraVolumes", [
      {"name": "node-file-" + sha256.sum(path)[:8], "hostPath": path, "mountPath": path, "readOnly": True, "pathType": "File"}
      for path in named_files(_flags(config, program + ".extraArgs"), files)
      if not any([(path + "/").startswith(at.rstrip("/") + "/") for at in mounted])
    ])
  end
end

def _registration(config):
  config.add(_REGISTRATION + ".taints", taint_objects(config.take("taints", [])), "extend", key=taint_key)
  labels, field = as_texts(config.take("labels", {})), _REGISTRATION + ".kubeletExtraArgs"
  if labels:
    _add_flags(config, field, {"node-labels": joined(dict(reversed(_flags(config, field))).get("node-labels"), labels)}, "extend")
  end
end

def _is_windows(config):
  return config.get(_REGISTRATION + ".criSocket", "").startswith("npipe:") or any([f.get("path", "")[1:2] == ":" for f in config.get("files", [])])
end

def configure(config):
  if config.is_control_plane:
    config = config.within("kubeadmConfigSpec")
  end
  _registration(config)
  if _is_windows(config):
    for name in ["proxy", "mirror", "ca", "files", "time_servers"]:
      config.refuse(name, "it is for Windows")
    end
  else:
    _containerd(config)
    config.add("files", [config.file(**file) for file in config.take("files", [])])
    servers = config.take("time_servers")
    if servers:
      config.add("ntp.servers", servers)
      config.put("ntp", {"enabled": True}, "extend")
    end
  end
  if config.is_control_plane:
    _api_server(config)
    _mount(config, config.take("files", []))
  end
  # lcm itself points kubeadm's imageRepository at the registries.
  config.take("registries")
end
