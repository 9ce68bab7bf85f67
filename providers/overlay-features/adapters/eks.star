# EKS's configs: EKSConfig for Amazon Linux 2, and NodeadmConfig for Amazon Linux 2023. On both, containerd reads its hosts
# files already.
load("flags.star", "add_kubelet_flags", "as_pairs", "as_texts", "joined", "name_of", "taint_texts")
load("systemd.star", "EXPORT_PROXY", "hosts_files", "proxy_files")

def _proxy(config, proxy):
  proxy["no_proxy"] += [".internal"]
  if config.kind == "NodeadmConfig":
    # nodeadm restarts containerd and the kubelet after the commands.
    config.add("files", proxy_files(config, proxy, ["containerd", "kubelet", "nodeadm-run"]))
    config.add("preNodeadmCommands", ["systemctl daemon-reload"])
  else:
    # The bootstrap script asks EKS for the cluster's endpoint, so it needs the proxy too.
    config.add("files", proxy_files(config, proxy, ["containerd", "kubelet", "sandbox-image"]))
    config.add("preBootstrapCommands", ["systemctl daemon-reload && systemctl try-restart containerd", EXPORT_PROXY])
  end
end

def _nodeadm_flags(config):
  own = dict(as_pairs(config.get("kubelet.flags", [])))
  for name, items in {"node-labels": as_texts(config.take("labels", {})), "register-with-taints": taint_texts(config.take("taints", []))}.items():
    if items:
      config.add("kubelet.flags", ["--%s=%s" % (name, joined(own.get(name), items))], "extend", key=name_of)
    end
  end
end

def configure(config):
  proxy = config.take("proxy")
  if proxy:
    _proxy(config, proxy)
  end
  config.add("files", hosts_files(config, config.take("mirror"), config.take("ca")))
  config.add("files", [config.file(**file) for file in config.take("files", [])])
  servers = config.take("time_servers")
  if servers:
    config.add("ntp.servers", servers)
    config.put("ntp", {"enabled": True}, "extend")
  end
  if config.kind == "NodeadmConfig":
    _nodeadm_flags(config)
  else:
    add_kubelet_flags(config, "kubeletExtraArgs")
  end
  # The nodes' own container images come from Amazon's registry, inside the cloud.
  config.take("registries")
end
