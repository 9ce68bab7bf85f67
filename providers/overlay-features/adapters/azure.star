# AKS: the provider's own kinds, and those that embed resources of the Azure Service Operator.
load("flags.star", "taint_key", "taint_texts")
load("pools.star", "add_labels", "add_taints", "fit_limits", "leave_to_service", "set_zones")

def _control_plane(config):
  for name in ["audit", "api_server_flags"]:
    config.refuse(name, "AKS runs the API server itself")
  end
  proxy = config.take("proxy")
  if proxy and proxy["secret"]:
    config.refuse("proxy", "httpProxyConfig cannot name a Secret, so the password would be in plain text")
  elif proxy:
    fields = {"httpProxy": proxy["http"], "httpsProxy": proxy["https"]}
    # AKS wants a scheme.
    config.put("httpProxyConfig", {name: url if "://" in url else "http://" + url for name, url in fields.items() if url})
    config.add("httpProxyConfig.noProxy", proxy["no_proxy"])
  end
end

def _pool(config, is_embedded):
  set_zones(config, "availabilityZones")
  add_labels(config, "nodeLabels")
  taints = config.take("taints", [])
  if config.get("mode") == "System" and [t for t in taints if t["key"] != "CriticalAddonsOnly" and t["effect"] != "PreferNoSchedule"]:
    config.refuse("taints", "AKS allows a System pool only the taint CriticalAddonsOnly; name a User pool in from")
  elif is_embedded:
    config.add("nodeTaints", taint_texts(taints), "extend", key=taint_key)
  else:
    add_taints(config, "taints")
  end
  # Limits turn AKS's own autoscaler on, so a pool without them gets none.
  size = config.take("size")
  if size and size["min"] == 0 and config.get("mode") == "System":
    config.refuse("size", "AKS keeps at least one node in a System pool; name a User pool in from")
  elif size:
    fit_limits(config, size, *(["", "Count"] if is_embedded else ["scaling", "Size"]))
  end
end

def configure(config):
  is_embedded, kind = "ASO" in config.kind, "ManagedCluster" if config.is_control_plane else "ManagedClustersAgentPool"
  places = [i for i, resource in enumerate(config.get("resources", [])) if resource.get("kind") == kind]
  if not config.is_control_plane:
    leave_to_service(config, "AKS")
  end
  if is_embedded and not places:
    for name in [name for name in config.settings if name not in ["registries", "size", "health_check"]]:
      config.refuse(name, "it has no resource of the kind " + kind)
    end
    return
  elif is_embedded:
    config = config.within("resources.%d.spec" % places[0])
  end
  if config.is_control_plane:
    _control_plane(config)
  else:
    _pool(config, is_embedded)
  end
end
