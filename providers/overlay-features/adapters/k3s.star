# k3s's configs. They have no fields for registries, time servers or an audit policy, so those are files.
load("@ytt:data", "data")
load("@ytt:yaml", "yaml")
load("flags.star", "add_to_agent", "as_texts", "audit_flags", "name_of")
load("rancher.star", "add_files", "add_proxy", "write_registries")

_FOLDER = "/etc/rancher/k3s"
_TIME_SERVERS = "/etc/lcm/time-servers.sh"
_AUDIT_POLICY = _FOLDER + "/audit-policy.yaml"
_API_SERVER = "serverConfig.kubeAPIServerArg"

# The API server runs in k3s's own process, so the files that its flags name need no mounts.
def _server(config):
  given = config.take("api_server_flags", {})
  config.add(_API_SERVER, as_texts(given), "replace", key=name_of)
  for name in [name for name in ["anonymous-auth", "tls-cipher-suites"] if name in given]:
    config.refuse("api_server_flags", "the provider overrides the flag " + name)
  end
  policy = config.take("audit")
  if policy:
    config.add("files", [config.file(_AUDIT_POLICY, yaml.encode(policy), "0600")], "keep")
    config.add(_API_SERVER, as_texts(audit_flags(_AUDIT_POLICY, given)), "keep", key=name_of)
  end
end

def configure(config):
  if config.is_control_plane:
    config = config.within("kthreesConfigSpec")
  end
  add_files(config, _FOLDER)
  servers = config.take("time_servers")
  if servers:
    config.add("files", [config.file(_TIME_SERVERS, data.read("time-servers.sh"))])
    config.add("preK3sCommands", ["sh %s %s || exit 1" % (_TIME_SERVERS, " ".join(servers))])
  end
  add_proxy(config, _FOLDER, "k3s" if config.is_control_plane else "k3s-agent", "preK3sCommands")
  write_registries(config, _FOLDER, config.get("agentConfig.privateRegistry", _FOLDER + "/registries.yaml"))
  add_to_agent(config)
  if config.is_control_plane:
    _server(config)
  end
end
