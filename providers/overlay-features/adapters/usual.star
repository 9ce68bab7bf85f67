# A kind that has no adapter of its own gets a pool's settings where it has one of the usual fields.
load("flags.star", "add_kubelet_flags", "add_to_agent")
load("pools.star", "add_labels", "fit_limits", "set_zones")

def configure(config):
  for name, value in config.get("", {}).items() if "zones" in config.settings else []:
    if type(value) == "list" and name.lower().endswith(("zones", "locations")):
      set_zones(config, name)
    end
  end
  size = config.take("size")
  for field, unit in [(field, unit) for field in ["", "scaling"] for unit in ["Size", "Count"] if size]:
    fit_limits(config, size, field, unit)
  end
  if config.is_pool and config.has_bootstrap:
    return
  end
  maps = [name for name in ["nodeLabels", "kubernetesLabels", "labels"] if config.has(name)]
  if config.has("agentConfig.nodeLabels") and config.has("agentConfig.nodeTaints"):
    add_to_agent(config)
  elif config.has("kubeletExtraArgs"):
    add_kubelet_flags(config, "kubeletExtraArgs")
  elif config.is_pool and maps:
    add_labels(config, maps[0])
  end
end
