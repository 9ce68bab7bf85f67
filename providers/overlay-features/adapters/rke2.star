# RKE2's configs. A control plane has their fields beside its serverConfig.
load("@ytt:yaml", "yaml")
load("flags.star", "add_to_agent", "as_pairs", "as_texts", "name_of", "named_files")
load("rancher.star", "add_files", "add_proxy", "own_file", "take_mirrors", "write_registries")
load("systemd.star", "drop_in")

_FOLDER = "/etc/rancher/rke2"
_CERTIFICATES = "/etc/lcm/certs"
_API_SERVER = "serverConfig.kubeAPIServer.extraArgs"

# _secret returns a reference to the Secret with some keys. The provider assumes no namespace.
def _secret(config, contents):
  return {"name": [config.secret(key, content) for key, content in contents.items()][0], "namespace": config.namespace}
end

def _registries(config, service):
  mirrors, mirror = take_mirrors(config)
  for key in [key for key in config.get("privateRegistriesConfig.mirrors", {}) if key in mirrors and key != "*"]:
    config.warn("has its own mirror of %s, which is kept" % key)
    mirrors.pop(key)
  end
  config.put("privateRegistriesConfig.mirrors", mirrors)
  ca = config.take("ca")
  if ca:
    # The provider writes only one entry of configs, so that cannot carry a CA for every registry. Go's programs read these folders.
    trust = drop_in(config, service, "lcm-ca", "Environment=SSL_CERT_DIR=%s:/etc/ssl/certs:/etc/pki/tls/certs\n" % _CERTIFICATES)
    config.add("files", [config.file(_CERTIFICATES + "/registry-ca.crt", ca), trust])
  end
  if not mirror:
    return
  end
  config.take("mirror")
  others = [host for host in config.get("privateRegistriesConfig.configs", {}) if host != mirror["host"]]
  entry = config.get("privateRegistriesConfig.configs", {}).get(mirror["host"], {})
  if mirror["secret"] and (others or "authSecret" in entry):
    config.refuse("mirror", "the provider writes only one login, and the config has its own for " + (others + [mirror["host"]])[0])
    return
  elif mirror["secret"]:
    entry["authSecret"] = _secret(config, {"username": mirror["user"], "password": mirror["password"]})
  end
  if ca and not others and "tls" not in entry and mirror["url"].startswith("https:"):
    entry["tls"] = {"tlsConfigSecret": _secret(config, {"ca.crt": ca})}
  end
  config.put("privateRegistriesConfig.configs", {mirror["host"]: entry} if entry else {}, "extend")
end

def _server(config, files):
  config.add(_API_SERVER, as_texts(config.take("api_server_flags", {})), "replace", key=name_of)
  policy = config.take("audit")
  if policy and (config.get("serverConfig.auditPolicySecret") or "audit-policy-file" in dict(as_pairs(config.get(_API_SERVER, [])))):
    config.warn("has its own audit policy, which is kept")
  elif policy:
    config.put("serverConfig.auditPolicySecret", _secret(config, {"audit-policy.yaml": yaml.encode(policy)}))
  end
  for program in ["serverConfig.kubeAPIServer", "serverConfig.kubeControllerManager", "serverConfig.kubeScheduler"]:
    flags = as_pairs(config.get(program + ".extraArgs", []))
    # RKE2 itself mounts a file that is a flag's whole value, and a second mount would make the pod invalid.
    mounted = [value for _, value in flags] + config.get(program + ".extraMounts", {}).keys()
    paths = [path for path in named_files(flags, files) if not any([(path + "/").startswith(at.rstrip("/") + "/") for at in mounted if at.startswith("/")])]
    config.put(program + ".extraMounts", {path: path + ":ro" for path in paths})
  end
end

def configure(config):
  service = "rke2-server" if config.is_control_plane else "rke2-agent"
  files = add_files(config, _FOLDER)
  if config.get("privateRegistriesConfig") and any([file["path"] == _FOLDER + "/registries.yaml" for file in files]):
    config.refuse("files", "a registries.yaml would take the place of its privateRegistriesConfig")
  end
  add_proxy(config, _FOLDER, service, "preRKE2Commands")
  # A config's own file is written after the one that the provider makes from privateRegistriesConfig.
  if own_file(config, _FOLDER + "/registries.yaml"):
    write_registries(config, _FOLDER, _FOLDER + "/registries.yaml")
  else:
    _registries(config, service)
  end
  servers = config.take("time_servers")
  if servers:
    config.add("agentConfig.ntp.servers", servers)
    config.put("agentConfig.ntp", {"enabled": True}, "extend")
  end
  add_to_agent(config)
  if config.is_control_plane:
    _server(config, files)
  end
end
