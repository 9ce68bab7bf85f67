# What the adapters of machine pools share.
load("flags.star", "taint_key")

# fit_limits makes a pool's own limits, such as minSize and maxSize, follow its size. It reports whether the pool has them.
def fit_limits(config, size, field, unit):
  limits = config.get(field, {})
  if type(limits) != "dict" or type(limits.get("max" + unit)) not in ["int", "float"]:
    return False
  end
  least, most = size["min"], size["max"]
  if not size["autoscaled"]:
    least, most = min(limits.get("min" + unit, 0), least), max(limits["max" + unit], most)
  end
  config.put(field, {"min" + unit: least, "max" + unit: most}, "extend")
  return True
end

def set_zones(config, field):
  zones = config.take("zones")
  config.put("", {field: zones} if zones else {}, "extend")
end

def add_labels(config, field):
  config.put(field, config.take("labels", {}), "extend")
end

def add_taints(config, field, effects={}):
  config.add(field, [dict(taint, effect=effects.get(taint["effect"], taint["effect"])) for taint in config.take("taints", [])], "extend", key=taint_key)
end

# leave_to_service refuses what only a bootstrap config could do. A class must name one for such a pool too, but it reaches no node.
def leave_to_service(config, service):
  for name in ["proxy", "mirror", "ca", "files", "time_servers"]:
    config.refuse(name, service + " sets its nodes up itself")
  end
  # The nodes' own container images come from the cloud's registry.
  config.take("registries")
end
